//! What goes into a book and what comes out.

use ecs::prelude::*;

/// Chosen by the trader, so it says nothing of when the order came.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct OrderId(pub u64);

#[derive(Component, Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Price(pub i64);

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Buy,
    Sell,
}

#[derive(Clone, Copy)]
pub struct Order {
    pub id: OrderId,
    pub side: Side,
    /// The worst price that the trader accepts.
    pub limit: Price,
    pub quantity: u32,
}

#[derive(Clone, Copy)]
pub enum Request {
    Place(Order),
    Cancel(OrderId),
    Depth(Side, Price),
}

/// A deal between an order that was waiting (the maker) and one that came in, at the maker's price.
#[derive(Debug, PartialEq)]
pub struct Trade {
    pub maker: OrderId,
    pub taker: OrderId,
    pub price: Price,
    pub quantity: u32,
}

pub trait Matcher {
    /// Fills the order at the best prices, oldest order first. What is left of it waits.
    fn place(&mut self, order: Order, trades: &mut Vec<Trade>);

    /// How much an order with this side and limit could trade at once.
    fn depth(&self, side: Side, limit: Price) -> i64;

    /// Withdraws what is left of an order, if anything is.
    fn cancel(&mut self, id: OrderId);
}

/// Orders around a drifting price, and enough cancels to keep the book from growing for ever.
pub fn random_requests(orders: u64, seed: u64) -> Vec<Request> {
    const MOST_UNCANCELLED: usize = 2000;

    let mut rng = fastrand::Rng::with_seed(seed);
    let (mut requests, mut uncancelled) = (Vec::new(), Vec::new());
    let mut fair_price = 100_000;
    for _ in 0..orders {
        if rng.u8(..20) == 0 {
            fair_price += rng.i64(-1..=1);
        }
        // Most traders hold out for a better price, and the rest look at the depth and pay to trade now.
        let margin = rng.i64(-10..40);
        let (side, limit) = match rng.bool() {
            true => (Side::Buy, Price(fair_price - margin)),
            false => (Side::Sell, Price(fair_price + margin)),
        };
        if margin < 0 {
            requests.push(Request::Depth(side, limit));
        }
        let id = OrderId(rng.u64(..));
        requests.push(Request::Place(Order { id, side, limit, quantity: rng.u32(1..=100) }));

        uncancelled.push(id);
        if uncancelled.len() > MOST_UNCANCELLED {
            let id = uncancelled.swap_remove(rng.usize(..uncancelled.len()));
            requests.push(Request::Cancel(id));
        }
    }
    requests
}
