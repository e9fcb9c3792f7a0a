//! Races replication against bevy_replicon, and prints Markdown tables. An argument selects the workloads
//! whose names have it.

mod keyed;
mod replicon;
mod work;

use std::time::Duration;
use work::{Cost, Race, Ticker, WORKS, Work, digest, race, sees};

const OTHER_SIZES: &[Work] = &[
    Work { name: "Party", entities: 30, one_in: 3, clients: 4, sight: None },
    Work { name: "Siege", entities: 12_000, one_in: 4, clients: 7, sight: None },
    Work { name: "Town", entities: 7_000, one_in: 2, clients: 24, sight: Some(11.0) },
];

/// The clients' checksums, from a look at every entity.
fn scan(work: Work) -> Ticker {
    let mut places = Vec::from_iter((0..work.entities).map(|entity| work.start(entity)));
    Box::new(move |tick| {
        work.moves(tick).for_each(|(entity, to)| places[entity] = to);
        let mut cost = Cost::default();
        for eye in (0..work.clients).map(|client| work.eye(client, tick)) {
            for (entity, &place) in places.iter().enumerate() {
                if work.sight.is_none_or(|sight| sees(eye, sight, place)) {
                    cost.checksum = cost.checksum.wrapping_add(digest(place, entity as u32));
                }
            }
        }
        cost
    })
}

fn micros(time: Duration) -> f64 {
    time.as_secs_f64() * 1e6
}

fn table(title: &str, works: &[Work], only: &str) {
    println!(
        "\n| {title} | Server, µs | Peer's | Ratio | Clients | Bytes, of the peer's | Joining: server | clients |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|");
    let mut logs = Vec::new();
    for &work in works.iter().filter(|work| work.name.contains(only)) {
        let Race { first, usual: [ours, peer] } =
            race([keyed::ticker(work, work.clients), replicon::ticker(work)]);
        let server = peer.server.div_duration_f64(ours.server);
        logs.push(server.ln());
        println!(
            "| `{}` | {:.1} | {:.1} | {server:.1}x | {:.1}x | {:.2} | {:.1}x | {:.1}x |",
            work.name,
            micros(ours.server),
            micros(peer.server),
            peer.clients.div_duration_f64(ours.clients),
            ours.bytes as f64 / peer.bytes as f64,
            first[1].server.div_duration_f64(first[0].server),
            first[1].clients.div_duration_f64(first[0].clients),
        );
    }
    println!(
        "| geometric mean | | | {:.1}x | | | | |",
        (logs.iter().sum::<f64>() / logs.len() as f64).exp()
    );
}

/// Ours alone, in worlds that are too large for the peer.
fn growth() {
    println!(
        "\n| Entities | Clients | Server, µs | Of that, `send` | Bytes |\n|--:|--:|--:|--:|--:|"
    );
    for (entities, clients) in
        [(100_000, 8), (1_000_000, 8), (100_000, 64), (1_000_000, 64), (1_000_000, 1_000)]
    {
        let work = Work { name: "", entities, one_in: 10, clients, sight: Some(18.0) };
        let [cost, _] = race([keyed::ticker(work, 2), scan(Work { clients: 2, ..work })]).usual;
        let (server, sending) = (micros(cost.server), micros(cost.sending));
        println!("| {entities} | {clients} | {server:.0} | {sending:.0} | {} |", cost.bytes);
    }
}

fn main() {
    let only = std::env::args().nth(1).unwrap_or_default();
    table("Workload", WORKS, &only);
    table("Other sizes", OTHER_SIZES, &only);
    if "growth".contains(&only) {
        growth();
    }
}
