//! Real servers that lose records, in each way that they can, while a holder that is cut off goes on.

use std::process::Command;

use crate::place::{etcdctl, settle};
use crate::*;

/// Half of it is main lane, and so chance alone would nearly always give a repeat.
const POOL: std::ops::Range<u64> = 0..4;

/// A store that has long been in use.
fn used(kind: Kind) -> Place {
    let place = Place::new(kind);
    long_in_use(&place);
    place
}

fn long_in_use(place: &Place) {
    drop(at(&place.url()).nodes(POOL).build().unwrap());
    place.settle();
}

/// Two holders start and are cut off. Then `lose` gives the URL of a store without their records.
#[track_caller]
fn survives(place: &mut Place, lose: impl FnOnce(&mut Place) -> String) {
    let (Some(proxy), url) = place.proxied(0) else { unreachable!() };
    let old = [(); 2].map(|()| at(&url).nodes(POOL).build().unwrap());
    proxy.set(Fault::Cut);
    let url = lose(place);
    let is_held = |lease: &nivis::Lease| lease.is_held();
    assert!(!Store::open(&url).unwrap().leases().unwrap().iter().any(is_held), "nothing was lost");

    let new = [(); 2].map(|()| at(&url).nodes(POOL).build().unwrap());
    assert!(new.iter().all(|ids| lead_of(ids.try_next_id().unwrap()) < 0.1));
    assert_no_overlap(&draw_for([&old[0], &old[1], &new[0], &new[1]], SECOND / 5));
    proxy.set(Fault::None);
}

fn server(place: &mut Place) -> &mut Server {
    place.server.as_mut().unwrap()
}

fn shell(place: &mut Place, script: &str) {
    servers::run(Command::new("sh").args(["-c", script]).current_dir(server(place).folder()));
}

#[test]
fn a_server_that_is_restored_from_a_copy_of_its_files() {
    for kind in SERVERS {
        let (mut place, backup) = (used(kind), tempfile::tempdir().unwrap());
        let backup = backup.path().display();
        place.crash();
        shell(&mut place, &format!("cp -a . {backup}/files"));
        place.restart();
        long_in_use(&place);
        println!("{kind:?}");
        if matches!(kind, Kind::MySql | Kind::Etcd) {
            // Their start is known only to the second.
            sleep(2 * SECOND);
        }
        survives(&mut place, |place| {
            place.crash();
            shell(place, &format!("rm -r ./* && cp -a {backup}/files/. ."));
            place.restart();
            place.url()
        });
    }
}

#[test]
fn records_that_are_dropped_or_emptied() {
    let on_postgres = |sql: &str| format!("SET search_path = nivis, public; {sql} nivis_leases");
    for sql in ["DROP TABLE", "TRUNCATE"] {
        survives(&mut used(Kind::Postgres), |it| (server(it).psql(&on_postgres(sql)), it.url()).1);
    }
    for sql in ["DROP TABLE nivis_leases", "DELETE FROM nivis_leases"] {
        survives(&mut used(Kind::MySql), |it| (server(it).mysql_cli(sql), it.url()).1);
    }
    let flush = ["-a", PASSWORD, "FLUSHALL"];
    survives(&mut used(Kind::Redis), |it| (server(it).redis_cli(&flush), it.url()).1);
    survives(&mut used(Kind::Etcd), |it| {
        (etcdctl(server(it), &["del", "--prefix", "/"]), it.url()).1
    });
    // Another prefix is another, empty store.
    survives(&mut used(Kind::ZooKeeper), |it| it.url() + "/elsewhere");
}

#[test]
fn a_lone_service_that_restarts_before_a_failover_to_a_standby_that_lags() {
    let mut place = used(Kind::Postgres);
    drop(at(&place.url()).nodes(POOL).build().unwrap());
    let standby = Server::postgres_standby(server(&mut place), servers::free_port(), &[]);
    standby.psql("SELECT pg_promote()");
    survives(&mut place, |_| standby.postgres_url());
}

#[test]
fn a_dump_of_postgres_that_is_loaded_in_place_or_at_a_new_url() {
    for database in ["postgres", "moved"] {
        let mut place = used(Kind::Postgres);
        let dump = place.folder.path().join("dump");
        server(&mut place).psql("CREATE DATABASE moved");
        servers::run(server(&mut place).postgres_client("pg_dump").args(["-Fc", "-f"]).arg(&dump));
        survives(&mut place, |place| {
            let mut restore = server(place).postgres_client("pg_restore");
            servers::run(restore.args(["--clean", "--if-exists", "-d", database]).arg(&dump));
            format!("{}/{database}", place.url().strip_suffix("/postgres").unwrap())
        });
    }
}

#[test]
fn a_dump_of_mysql_that_is_loaded_in_place() {
    let mut place = used(Kind::MySql);
    let login = format!("--no-defaults -univis -p{PASSWORD} -S socket shop");
    shell(&mut place, &format!("mariadb-dump {login} > dump"));
    // It knows when a table was made only to the second.
    sleep(2 * SECOND);
    survives(&mut place, |place| {
        shell(place, &format!("mariadb {login} < dump"));
        place.url()
    });
}

#[test]
fn a_snapshot_of_etcd() {
    let mut place = used(Kind::Etcd);
    etcdctl(server(&mut place), &["snapshot", "save", "snapshot"]);
    let members = etcdctl(server(&mut place), &["member", "list"]);
    let peer = members.split(", ").nth(3).unwrap();
    // Its start is known only to the second.
    sleep(2 * SECOND);
    survives(&mut place, |place| {
        place.crash();
        shell(place, "rm -r data");
        let restore = format!(
            "snapshot restore snapshot --data-dir data --name m0 --initial-cluster m0={peer} \
             --initial-advertise-peer-urls {peer}"
        );
        etcdctl(server(place), &restore.split(' ').collect::<Vec<_>>());
        place.restart();
        place.url()
    });
}

#[test]
fn a_healthy_store_shows_no_change_and_its_holders_move_to_the_main_lane() {
    for kind in SERVERS {
        let place = Place::new(kind);
        let builder = leasing(place.store().term(2 * SECOND)).nodes(POOL);
        let (ids, mut all) = (builder.clone().build().unwrap(), Vec::new());
        assert!(ids.status().node() < 2);
        settle(kind, place.server.as_ref().unwrap());
        eventually("the move", || {
            all.push(ids.next_id().unwrap());
            (node_of(all[all.len() - 1]) >= 2).then_some(())
        });
        assert_increasing(&all);
        // A move that timed out holds the lane's other node for a term. A change would last minutes.
        eventually("a newcomer in the main lane", || {
            (builder.clone().build().unwrap().status().node() >= 2).then_some(())
        });
    }
}

#[test]
fn a_holder_reports_that_its_record_was_lost() {
    let place = Place::new(Kind::Postgres);
    let holder = leasing(place.store().term(5 * SECOND)).build().unwrap();
    place.server.as_ref().unwrap().psql("SET search_path = nivis, public; DROP TABLE nivis_leases");
    eventually("the report", || (holder.status().lost_records() > 0).then_some(()));
    eventually("the record", || place.store().leases().unwrap().pop());
}
