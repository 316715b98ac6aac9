//! `Id` as a BIGINT, in each driver and on each real database.

mod rows;
mod with_diesel;
mod with_sea_orm;

use nivis::TypedId;
use rows::*;

use crate::*;

mod with_sqlx {
    use sqlx::{
        Connection, MySqlConnection, PgConnection, SqliteConnection, query, query_scalar, raw_sql,
    };

    use super::*;

    macro_rules! round_trip {
        ($db:expr, $insert:literal) => {
            raw_sql(CREATE).execute(&mut $db).await.unwrap();
            for id in samples() {
                query($insert).bind(id).execute(&mut $db).await.unwrap();
            }
            let all = || query_scalar::<_, Id>("SELECT id FROM orders ORDER BY id");
            assert_eq!(all().fetch_all(&mut $db).await.unwrap(), samples());
            let typed = OrderId::new(Id::new(7).unwrap());
            query($insert).bind(typed).execute(&mut $db).await.unwrap();
            let seventh = query_scalar::<_, OrderId>("SELECT id FROM orders WHERE id = 7");
            assert_eq!(seventh.fetch_one(&mut $db).await.unwrap(), typed);
            query($insert).bind(-1_i64).execute(&mut $db).await.unwrap();
            is_negative(all().fetch_all(&mut $db).await);
        };
    }

    #[tokio::test]
    async fn postgres_with_arrays() {
        let server = Server::postgres(&[], None);
        let mut db = PgConnection::connect(&server.postgres_url()).await.unwrap();
        round_trip!(db, "INSERT INTO orders VALUES ($1)");
        let found = query_scalar::<_, Vec<Id>>(
            "SELECT array_agg(id ORDER BY id) FROM orders WHERE id = ANY($1)",
        );
        assert_eq!(found.bind(&samples()[1..]).fetch_one(&mut db).await.unwrap(), samples()[1..]);
        let typed = samples().map(OrderId::new).to_vec();
        let same = query_scalar::<_, Vec<OrderId>>("SELECT $1").bind(&typed);
        assert_eq!(same.fetch_one(&mut db).await.unwrap(), typed);
    }

    /// The forms that the manual shows. The compiler checks them against `.sqlx`, which has what
    /// PostgreSQL said of these queries; `cargo sqlx prepare` writes that folder anew.
    #[tokio::test]
    async fn postgres_with_checked_queries() {
        struct Order {
            id: Id,
        }
        let server = Server::postgres(&[], None);
        let mut db = PgConnection::connect(&server.postgres_url()).await.unwrap();
        raw_sql(CREATE).execute(&mut db).await.unwrap();
        let [_, id, _] = samples();
        query!("INSERT INTO orders (id) VALUES ($1)", id as Id).execute(&mut db).await.unwrap();
        let order = sqlx::query_as!(Order, r#"SELECT id AS "id: Id" FROM orders"#);
        assert_eq!(order.fetch_one(&mut db).await.unwrap().id, id);
        let typed = OrderId::new(id);
        let row =
            query!(r#"SELECT id AS "id: OrderId" FROM orders WHERE id = $1"#, typed as OrderId);
        assert_eq!(row.fetch_one(&mut db).await.unwrap().id, typed);
    }

    #[tokio::test]
    async fn mysql() {
        let server = Server::mysql(&[], None);
        let mut db = MySqlConnection::connect(&server.mysql_url()).await.unwrap();
        round_trip!(db, "INSERT INTO orders VALUES (?)");
    }

    #[tokio::test]
    async fn sqlite() {
        let mut db = SqliteConnection::connect("sqlite::memory:").await.unwrap();
        round_trip!(db, "INSERT INTO orders VALUES (?)");
    }
}

#[tokio::test]
async fn with_postgres_types() {
    let server = Server::postgres(&[], None);
    let (client, connection) =
        tokio_postgres::connect(&server.postgres_url(), tokio_postgres::NoTls).await.unwrap();
    tokio::spawn(connection);
    let [_, one, _] = samples();
    let row = client
        .query_one(
            "SELECT $1::bigint, $2::bigint[], -1::bigint, 1::int",
            &[&OrderId::new(one), &&samples()[..]],
        )
        .await
        .unwrap();
    assert_eq!((row.get::<_, Id>(0), row.get::<_, Vec<Id>>(1)), (one, samples().to_vec()));
    assert_eq!(row.get::<_, OrderId>(0).id(), one);
    is_negative(row.try_get::<_, Id>(2));
    assert!(row.try_get::<_, Id>(3).is_err());
}
