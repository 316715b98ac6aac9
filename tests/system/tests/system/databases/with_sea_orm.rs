//! A typed ID as SeaORM's primary key, and a plain one as a column that may be null.

use sea_orm::entity::prelude::*;
use sea_orm::{Database, IntoActiveModel, QueryOrder, Schema};

use super::rows::{OrderId, is_negative, samples};
use crate::{Id, Server};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "orders")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: OrderId,
    pub replaces: Option<Id>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

async fn round_trip(url: &str) {
    let db = Database::connect(url).await.unwrap();
    db.execute(&Schema::new(db.get_database_backend()).create_table_from_entity(Entity))
        .await
        .unwrap();
    let rows = samples().map(|id| Model { id: id.into(), replaces: (id > Id::MIN).then_some(id) });
    for row in rows.clone() {
        assert_eq!(row.clone().into_active_model().insert(&db).await.unwrap(), row);
    }
    assert_eq!(Entity::find().order_by_asc(Column::Id).all(&db).await.unwrap(), rows);
    assert_eq!(Entity::find_by_id(rows[1].id).one(&db).await.unwrap().unwrap(), rows[1]);
    let found = Entity::find().filter(Column::Replaces.is_in([Id::MAX])).all(&db).await;
    assert_eq!(found.unwrap(), rows[2..]);
    assert_eq!(Entity::delete_by_id(rows[2].id).exec(&db).await.unwrap().rows_affected, 1);
    db.execute_unprepared("INSERT INTO orders VALUES (-1, NULL)").await.unwrap();
    is_negative(Entity::find().all(&db).await);
}

#[tokio::test]
async fn postgres() {
    round_trip(&Server::postgres(&[], None).postgres_url()).await;
}

#[tokio::test]
async fn mysql() {
    round_trip(&Server::mysql(&[], None).mysql_url()).await;
}

#[tokio::test]
async fn sqlite() {
    round_trip("sqlite::memory:").await;
}
