use peers::Step;
use std::cell::Cell;
use std::time::{Duration, Instant};

const ROUNDS: usize = 7;
const ROUND: Duration = Duration::from_millis(25);

thread_local!(static UNTIMED: Cell<Duration> = const { Cell::new(Duration::ZERO) });

/// Leaves part of a step out of its time.
pub fn untimed(work: impl FnOnce()) {
    let start = Instant::now();
    work();
    UNTIMED.set(UNTIMED.get() + start.elapsed());
}

/// Each step's median microseconds, the rounds interleaved. With `compare`, the first steps'
/// checksums must agree.
pub fn race(name: &str, mut steps: Vec<Step>, compare: bool) -> Vec<f64> {
    let sums: Vec<_> = steps.iter_mut().map(|step| step.check()).collect();
    assert!(
        !compare || sums.iter().all(|sum| *sum == sums[0]),
        "{name}: checksums differ: {sums:?}"
    );
    let mut times = vec![Vec::new(); steps.len()];
    for _ in 0..ROUNDS {
        for (step, times) in steps.iter_mut().zip(&mut times) {
            let (start, mut count) = (Instant::now(), 0);
            UNTIMED.take();
            while start.elapsed() < ROUND {
                for _ in 0..=count / 4 {
                    step.run();
                }
                count += count / 4 + 1;
            }
            times.push((start.elapsed() - UNTIMED.take()).as_secs_f64() * 1e6 / f64::from(count));
        }
    }
    let median = |mut times: Vec<f64>| {
        times.sort_by(f64::total_cmp);
        times[ROUNDS / 2]
    };
    times.into_iter().map(median).collect()
}

/// To about three digits.
pub fn shown(micros: f64) -> String {
    let decimals = (2.0 - micros.log10().floor()).clamp(0.0, 3.0) as usize;
    format!("{micros:.decimals$}")
}
