use peers::Step;
use std::cell::Cell;
use std::time::{Duration, Instant};

const ROUNDS: usize = 7;
const ROUND: Duration = Duration::from_millis(25);
const FAR_BEHIND: f64 = 2.0;

thread_local!(static UNTIMED: Cell<Duration> = const { Cell::new(Duration::ZERO) });

/// Leaves part of a step out of its time.
pub fn untimed(work: impl FnOnce()) {
    let start = Instant::now();
    work();
    UNTIMED.set(UNTIMED.get() + start.elapsed());
}

/// Each step's median microseconds, the rounds interleaved. With `compare`, the first steps'
/// checksums must agree.
pub fn race(name: &str, steps: Vec<Step>, compare: bool) -> Vec<f64> {
    let everyone = steps.len();
    race_dropping(name, steps, compare, everyone)
}

/// A [`race`] in which the steps after the first `kept` are rivals. One that takes [`FAR_BEHIND`]
/// times as long as the best of them in both of the first two rounds runs no more.
pub fn race_dropping(name: &str, mut steps: Vec<Step>, compare: bool, kept: usize) -> Vec<f64> {
    let sums: Vec<_> = steps.iter_mut().map(|step| step.check()).collect();
    assert!(!sums.contains(&0), "{name}: a checksum of 0 checks nothing");
    assert!(
        !compare || sums.iter().all(|sum| *sum == sums[0]),
        "{name}: checksums differ: {sums:?}"
    );
    let least = |times: &[f64]| times.iter().copied().fold(f64::MAX, f64::min);
    let (mut times, mut limit) = (vec![Vec::new(); steps.len()], f64::MAX);
    for number in 0..ROUNDS {
        if number == 2 {
            limit = FAR_BEHIND * least(&times[kept..].concat());
        }
        for (position, (step, times)) in steps.iter_mut().zip(&mut times).enumerate() {
            if position < kept || least(times) <= limit {
                times.push(round(step));
            }
        }
    }
    let median = |mut times: Vec<f64>| {
        times.sort_by(f64::total_cmp);
        times[(times.len() - 1) / 2]
    };
    times.into_iter().map(median).collect()
}

/// The mean microseconds of as many steps as fill a round.
fn round(step: &mut Step) -> f64 {
    let (start, mut count) = (Instant::now(), 0);
    UNTIMED.take();
    while start.elapsed() < ROUND {
        (0..=count / 4).for_each(|_| step.run());
        count += count / 4 + 1;
    }
    (start.elapsed() - UNTIMED.take()).as_secs_f64() * 1e6 / f64::from(count)
}

/// To about three digits.
pub fn shown(micros: f64) -> String {
    let decimals = (2.0 - micros.log10().floor()).clamp(0.0, 3.0) as usize;
    format!("{micros:.decimals$}")
}
