//! The example on a real PostgreSQL.

use nivis::{Generator, Layout, Store};
use servers::Server;
use sqlx_store::{MIGRATION, PoolStore};

#[test]
fn it_passes_the_check_and_leases_nodes_from_inside_a_runtime() {
    let (postgres, runtime) =
        (Server::postgres(&[], None), tokio::runtime::Runtime::new().unwrap());
    postgres.psql(MIGRATION);
    let pool = runtime.block_on(sqlx::PgPool::connect(&postgres.postgres_url())).unwrap();
    let store = || PoolStore { pool: pool.clone(), runtime: runtime.handle().clone() };
    nivis::check_store(&store()).unwrap();

    let builder = Generator::builder(Layout::DEFAULT).store(Store::custom(store()));
    let all = [(); 2].map(|()| {
        let builder = builder.clone();
        runtime.block_on(runtime.spawn_blocking(|| builder.build())).unwrap().unwrap()
    });
    assert_ne!(all[0].status().node(), all[1].status().node());
    all[0].close().unwrap();
    let leases = Store::custom(store()).leases().unwrap();
    let held = leases.iter().filter(|lease| lease.is_held()).map(nivis::Lease::node);
    assert_eq!((leases.len(), held.collect::<Vec<_>>()), (2, vec![all[1].status().node()]));

    // The built-in store sees no change, so the two agree on the server's identity.
    let change = || postgres.psql("SELECT value FROM nivis_leases WHERE key = 'change'");
    let before = change();
    Generator::open(&postgres.postgres_url()).unwrap();
    assert!(before.contains("identity=") && change() == before, "{before}");
}
