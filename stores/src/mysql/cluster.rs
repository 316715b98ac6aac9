//! Which cluster a server is a member of now. A cluster's name does not prove it: a server keeps it when
//! it leaves, and a cluster that is bootstrapped twice becomes two of one name.

use mysql_async::Conn;
use mysql_async::prelude::Queryable;

use super::status::Status;
use crate::server::{Fallible, Membership, permanent};

/// Any user may call it, and it fails unless the server is online and in its group's majority.
const ASK_THE_GROUP: &str = "SELECT group_replication_get_communication_protocol()";

/// The first part of a view's id is made when the group is bootstrapped.
const BOOTSTRAP: &str = "
    SELECT substring_index(view_id, ':', 1) FROM performance_schema.replication_group_member_stats
    WHERE member_id = @@server_uuid AND view_id <> ''";

const FUNCTION_REFUSED: u16 = 1123;
const NO_RIGHT_TO_TABLE: u16 = 1142;

/// Such a server is writable after a restart. Its records are old, and after a write of ours it
/// could not join its group again.
pub(super) async fn refuse_if_outside_its_group(
    connection: &mut Conn,
    status: &Status,
) -> Fallible<()> {
    if status.get("group_replication_group_name").is_empty() {
        return Ok(());
    }
    match connection.query_drop(ASK_THE_GROUP).await {
        Err(mysql_async::Error::Server(error))
            if error.code == FUNCTION_REFUSED && error.message.contains("ONLINE") =>
        {
            Err("this server is not online in its replication group; name a member in the URL, or \
                 run START GROUP_REPLICATION, or add replica=allow if no other server writes to nivis_leases"
                .into())
        }
        // Before 8.0.16, MySQL lacks the function.
        Ok(()) | Err(mysql_async::Error::Server(_)) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

pub(super) async fn membership(
    connection: &mut Conn,
    status: &Status,
) -> Fallible<Option<Membership>> {
    if status.is_tidb() {
        return Ok(None);
    }
    if status.get("wsrep_on") == "ON" && status.get("wsrep_ready") == "OFF" {
        return Err("this server has not joined its Galera cluster".into());
    }
    if let Some(name) = status.galera() {
        let view = ["wsrep_cluster_conf_id", "wsrep_cluster_size", "wsrep_incoming_addresses"];
        let cluster = format!("{name} {}", view.map(|name| status.get(name)).join(" "));
        let member =
            ["wsrep_local_index", "wsrep_gcomm_uuid"].map(|name| status.get(name).to_owned());
        return Ok(Some(Membership { cluster, member: Some(member.into()) }));
    }
    if let Some(name) = status.group()
        && let Some(bootstrap) = bootstrap_of_its_group(connection).await?
    {
        return Ok(Some(Membership::of(format!("{name} {bootstrap}"))));
    }
    Ok(Some(Membership::of(status.server())))
}

async fn bootstrap_of_its_group(connection: &mut Conn) -> Fallible<Option<String>> {
    match connection.query_first(BOOTSTRAP).await {
        Err(mysql_async::Error::Server(error)) if error.code == NO_RIGHT_TO_TABLE => {
            let user: Option<String> = connection.query_first("SELECT current_user()").await?;
            let (name, host) =
                user.as_deref().and_then(|it| it.rsplit_once('@')).ok_or("no user came back")?;
            Err(permanent(format!(
                "this user cannot see whether the URL's hosts are of one replication group; run \
                 GRANT SELECT ON performance_schema.replication_group_member_stats TO '{name}'@'{host}'"
            )))
        }
        bootstrap => Ok(bootstrap?),
    }
}
