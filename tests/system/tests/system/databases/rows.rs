//! What each driver is given, and must give back.

use super::{Id, TypedId};

pub struct Order;
pub type OrderId = TypedId<Order>;

pub const CREATE: &str = "CREATE TABLE orders (id BIGINT PRIMARY KEY)";

pub fn samples() -> [Id; 3] {
    [Id::MIN, "1541815603606036481".parse().unwrap(), Id::MAX]
}

#[track_caller]
pub fn is_negative<T: std::fmt::Debug>(result: Result<T, impl std::fmt::Debug>) {
    let text = format!("{:?}", result.unwrap_err());
    assert!(text.contains("-1 is negative"), "{text}");
}
