//! The same rules with no index: slow, but plainly right.

use crate::market::{Matcher, Order, OrderId, Price, Side, Trade};

/// The waiting orders, oldest first.
#[derive(Default)]
pub struct NaiveBook(Vec<Order>);

impl NaiveBook {
    fn best_match(&self, order: &Order) -> Option<usize> {
        let others = self.0.iter().enumerate().filter(|(_, other)| other.side != order.side);
        // Of equal prices, `min_by_key` gives the first, which is the oldest.
        let best = match order.side {
            Side::Buy => others
                .filter(|(_, ask)| ask.limit <= order.limit)
                .min_by_key(|(_, ask)| ask.limit.0),
            Side::Sell => others
                .filter(|(_, bid)| bid.limit >= order.limit)
                .min_by_key(|(_, bid)| -bid.limit.0),
        };
        best.map(|(at, _)| at)
    }
}

impl Matcher for NaiveBook {
    fn place(&mut self, mut order: Order, trades: &mut Vec<Trade>) {
        while order.quantity > 0 {
            let Some(at) = self.best_match(&order) else { return self.0.push(order) };
            let maker = &mut self.0[at];
            let quantity = order.quantity.min(maker.quantity);
            trades.push(Trade { maker: maker.id, taker: order.id, price: maker.limit, quantity });
            order.quantity -= quantity;
            maker.quantity -= quantity;
            if maker.quantity == 0 {
                self.0.remove(at);
            }
        }
    }

    fn depth(&self, side: Side, limit: Price) -> i64 {
        let is_within = |other: &&Order| match side {
            Side::Buy => other.side == Side::Sell && other.limit <= limit,
            Side::Sell => other.side == Side::Buy && other.limit >= limit,
        };
        self.0.iter().filter(is_within).map(|other| i64::from(other.quantity)).sum()
    }

    fn cancel(&mut self, id: OrderId) {
        self.0.retain(|order| order.id != id);
    }
}
