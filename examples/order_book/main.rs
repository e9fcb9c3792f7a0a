//! An exchange's order book with price-time priority, checked against a naive matcher.
//!
//! The book is in `book.rs`: start there.

mod book;
#[path = "../cli.rs"]
mod cli;
mod market;
mod naive;

use book::Book;
use market::{Matcher, Request, Trade};
use naive::NaiveBook;
use std::{process::ExitCode, time::Instant};

const HELP: &str = "\
Matches random limit orders on an indexed book and on a naive one, and compares their trades.

Usage: cargo run --release --example order_book -- [flags]

  --orders N   how many to place. Other requests come on top [default: 1000000]
  --seed N     picks the orders [default: 1]";

/// Gives the trades, and the depths that were asked for.
fn replay(name: &str, mut matcher: impl Matcher, requests: &[Request]) -> (Vec<Trade>, Vec<i64>) {
    let (mut trades, mut depths) = (Vec::new(), Vec::new());
    let start = Instant::now();
    for &request in requests {
        match request {
            Request::Place(order) => matcher.place(order, &mut trades),
            Request::Cancel(id) => matcher.cancel(id),
            Request::Depth(side, limit) => depths.push(matcher.depth(side, limit)),
        }
    }
    println!("{name}: {} trades in {:.2?}", trades.len(), start.elapsed());
    (trades, depths)
}

/// Gives the trades, if both books agree on them and on each depth.
fn compare(orders: u64, seed: u64) -> cli::Result<Vec<Trade>> {
    let requests = market::random_requests(orders, seed);
    println!("{orders} orders, and {} cancels and questions", requests.len() as u64 - orders);
    let (indexed, depths) = replay("indexed book", Book::default(), &requests);
    let (naive, naive_depths) = replay("naive book", NaiveBook::default(), &requests);

    if indexed != naive {
        let at = indexed.iter().zip(&naive).take_while(|(a, b)| a == b).count();
        let (indexed, naive) = (indexed.get(at), naive.get(at));
        return Err(format!("trade {at} is {indexed:?}, but the naive book has {naive:?}").into());
    }
    if depths != naive_depths {
        return Err("the two books gave different depths".into());
    }
    Ok(indexed)
}

fn main() -> ExitCode {
    cli::run(HELP, |mut flags| {
        let orders = flags.value("--orders")?.unwrap_or(1_000_000);
        let seed = flags.value("--seed")?.unwrap_or(1);
        flags.finish()?;

        let trades = compare(orders, seed)?;
        println!("all {} trades agree", trades.len());
        Ok(())
    })
}

#[test]
fn trades_are_those_of_the_naive_book() {
    let trades = compare(10_000, 7).unwrap();
    assert!(trades.len() > 1000, "too few orders cross to test anything");
}
