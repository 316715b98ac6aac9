//! `scripts/test oldest-crates` runs these with the oldest version too.

use diesel::connection::SimpleConnection;
use diesel::prelude::*;

use super::rows::*;
use super::{Id, Server};

diesel::table!(orders(id) { id -> BigInt });

macro_rules! round_trip {
    ($db:expr) => {
        $db.batch_execute(CREATE).unwrap();
        for id in samples() {
            diesel::insert_into(orders::table).values(orders::id.eq(id)).execute(&mut $db).unwrap();
        }
        let all = || orders::table.select(orders::id).order(orders::id);
        assert_eq!(
            all().filter(orders::id.eq_any(samples())).load::<Id>(&mut $db).unwrap(),
            samples()
        );
        let typed = OrderId::new(Id::MAX);
        assert_eq!(all().filter(orders::id.eq(typed)).load::<OrderId>(&mut $db).unwrap(), [typed]);
        $db.batch_execute("INSERT INTO orders VALUES (-1)").unwrap();
        is_negative(all().load::<Id>(&mut $db));
    };
}

#[test]
fn postgres() {
    let server = Server::postgres(&[], None);
    let mut db = PgConnection::establish(&server.postgres_url()).unwrap();
    round_trip!(db);
}

#[test]
fn mysql() {
    let server = Server::mysql(&[], None);
    let mut db = MysqlConnection::establish(&server.mysql_url()).unwrap();
    round_trip!(db);
}

#[test]
fn sqlite() {
    let mut db = SqliteConnection::establish(":memory:").unwrap();
    round_trip!(db);
}
