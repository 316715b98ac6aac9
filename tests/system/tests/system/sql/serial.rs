//! From a `serial` key to `nivis_next_id()`, by the manual's two recipes.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use super::faults::StopOnDrop;
use super::next_id::{Session, database, fails, ids};
use crate::*;

const SALE: &str = "BEGIN; INSERT INTO customers (name) VALUES ('new') RETURNING id \\gset
    INSERT INTO invoices (customer_id) VALUES (:id) RETURNING customer_id; COMMIT;";

fn shop() -> Server {
    let postgres = database("default");
    postgres.psql(
        "CREATE TABLE customers (id serial PRIMARY KEY, name text);
         CREATE TABLE invoices (id serial PRIMARY KEY, customer_id int NOT NULL REFERENCES customers);
         CREATE INDEX ON invoices (customer_id);
         INSERT INTO customers (name) SELECT generate_series(1, 12000);
         INSERT INTO invoices (customer_id) SELECT id FROM customers ORDER BY id",
    );
    postgres
}

/// Old rows have kept their keys, new ones get IDs, and the foreign key holds.
fn assert_is_converted(postgres: &Server, sales: usize) {
    let joined = "SELECT count(*), count(*) FILTER (WHERE name = c.id::text AND c.id = i.id)
                  FROM customers c JOIN invoices i ON customer_id = c.id";
    assert_eq!(postgres.psql(joined), format!("{}|12000", 12_000 + sales));
    let id = Session::open(postgres).run(SALE)[0];
    assert!(node_of(id) == 7 && lead_of(id).abs() < 60.0);
    fails(postgres, "INSERT INTO invoices (customer_id) VALUES (-1)", "foreign key");
    fails(postgres, "INSERT INTO invoices (customer_id) VALUES (NULL)", "not-null");
    fails(postgres, "INSERT INTO customers (id) VALUES (1)", "customers_pkey");
}

#[test]
fn the_manuals_recipe_keeps_the_old_keys() {
    let postgres = shop();
    postgres.psql(super::sql_of_the_manual("## Replace a `serial` key"));
    assert_is_converted(&postgres, 0);
}

#[test]
fn the_recipe_for_a_live_table_fails_no_write_and_rewrites_no_table() {
    let (postgres, stop) = (shop(), AtomicBool::new(false));
    let files = "SELECT pg_relation_filenode('customers'), pg_relation_filenode('invoices')";
    let before = postgres.psql(files);
    let sell = || {
        let (mut session, mut sold) = (Session::open(&postgres), Vec::new());
        while !stop.load(Relaxed) {
            let id = session.run(SALE);
            assert_eq!(id.len(), 1, "a sale failed");
            sold.extend(id);
            sleep(SECOND / 200);
        }
        sold
    };
    let await_sale = |condition: &str| {
        let query = format!("SELECT customer_id FROM invoices WHERE {condition} LIMIT 1");
        eventually("a sale", || ids(&postgres.psql(&query)).pop())
    };
    let sold = thread::scope(|scope| {
        let stopper = StopOnDrop(&stop);
        let sellers = [scope.spawn(sell), scope.spawn(sell)];
        await_sale("customer_id > 12000");
        let recipe = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/serial-key.sql");
        servers::run(postgres.postgres_client("psql").args(["-X", "-f", recipe]));
        await_sale("customer_id > 2147483647");
        drop(stopper);
        sellers.map(|seller| seller.join().unwrap())
    });
    sold.iter().for_each(|ids| assert_increasing(ids));
    assert_eq!(postgres.psql(files), before);
    assert_is_converted(&postgres, sold.concat().len());
}
