//! An order service whose replicas lease their nodes from the database that they write to.
//!
//! ```sh
//! export DATABASE_URL=postgres://user@localhost/shop NIVIS_KEY=$(openssl rand -hex 16)
//! NIVIS_STORE=$DATABASE_URL LISTEN=127.0.0.1:8080 cargo run -p order-service
//! ```
//!
//! Each line that is there for the sake of IDs ends in `// ID`.

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use serde::{Deserialize, Serialize};
use sqlx::PgPool;
use tokio::net::TcpListener;
use utoipa::{OpenApi, ToSchema};

type OrderId = nivis::TypedId<Order>; // ID

struct Shop {
    ids: nivis::Generator, // ID
    keys: nivis::Keyring,  // ID
    db: PgPool,
    metrics: PrometheusHandle,
}

#[derive(Deserialize, ToSchema)]
struct NewOrder {
    item: String,
    replaces: Option<OrderId>,
}

#[derive(Serialize, ToSchema)]
struct Order {
    /// For other services. It tells when the order was made.
    id: OrderId,
    /// For customers. It tells nothing.
    number: nivis::PublicId,
    item: String,
    replaces: Option<OrderId>,
}

#[derive(OpenApi)]
#[openapi(components(schemas(NewOrder, Order)))]
struct Api;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let setting = |name: &str| std::env::var(name).map_err(|_| format!("{name} is not set"));
    let ids = nivis::Config::from_env()?.builder()?.build_in_background()?; // ID
    let keys = setting("NIVIS_KEY")?.parse()?; // ID
    let (url, metrics) = (setting("DATABASE_URL")?, PrometheusBuilder::new().install_recorder()?);
    let db = PgPool::connect(&url).await?;
    // The lock is for replicas that start at once.
    let schema = "SELECT pg_advisory_xact_lock(1);
        CREATE TABLE IF NOT EXISTS orders (id bigint PRIMARY KEY, item text NOT NULL, replaces bigint REFERENCES orders)";
    sqlx::raw_sql(schema).execute(&db).await?;

    let app = Router::new()
        .route("/orders", post(create))
        .route("/orders/{id}", get(by_id))
        .route("/track/{number}", get(by_number))
        .route("/ready", get(ready))
        .route("/metrics", get(report))
        .route("/openapi.json", get(Json(Api::openapi())))
        .with_state(Arc::new(Shop { ids: ids.clone(), keys, db, metrics }));
    let (listener, stop) = (TcpListener::bind(setting("LISTEN")?).await?, stop_signal()?);
    println!("{}", listener.local_addr()?);
    axum::serve(listener, app).with_graceful_shutdown(stop).await?;
    // After the last request, so that the next replica can have the node at once.
    Ok(ids.close_async().await?) // ID
}

impl Shop {
    fn order(&self, id: OrderId, item: String, replaces: Option<OrderId>) -> Json<Order> {
        Json(Order { id, number: self.keys.conceal(id.id()), item, replaces }) // ID
    }
}

async fn create(
    State(shop): State<Arc<Shop>>,
    Json(new): Json<NewOrder>,
) -> Result<Json<Order>, Failure> {
    let id = OrderId::new(shop.ids.next_id_async().await.map_err(unavailable)?); // ID
    let insert = sqlx::query("INSERT INTO orders VALUES ($1, $2, $3)")
        .bind(id)
        .bind(&new.item)
        .bind(new.replaces);
    insert.execute(&shop.db).await?;
    Ok(shop.order(id, new.item, new.replaces))
}

async fn by_id(
    State(shop): State<Arc<Shop>>,
    Path(id): Path<OrderId>,
) -> Result<Json<Order>, Failure> {
    let select = sqlx::query_as("SELECT item, replaces FROM orders WHERE id = $1").bind(id);
    let (item, replaces) = select.fetch_one(&shop.db).await?;
    Ok(shop.order(id, item, replaces))
}

/// Shows no ID. A real service would also check whose order it is.
async fn by_number(
    shop: State<Arc<Shop>>,
    Path(number): Path<nivis::PublicId>,
) -> Result<String, Failure> {
    let id = shop.keys.reveal(number).map_err(|_| NO_SUCH_ORDER)?; // ID
    Ok(by_id(shop, Path(id.into())).await?.0.item)
}

async fn ready(State(shop): State<Arc<Shop>>) -> StatusCode {
    let is_ready = shop.ids.status().is_ready(); // ID
    if is_ready { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE }
}

async fn report(State(shop): State<Arc<Shop>>) -> String {
    shop.ids.record_metrics("orders"); // ID
    shop.metrics.render()
}

#[cfg(unix)]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move { tokio::select!(_ = terminate.recv() => (), _ = interrupt.recv() => ()) })
}

#[cfg(not(unix))]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    Ok(async { _ = tokio::signal::ctrl_c().await })
}

struct Failure(StatusCode, &'static str);

const NO_SUCH_ORDER: Failure = Failure(StatusCode::NOT_FOUND, "there is no such order");

fn unavailable(cause: impl std::fmt::Display) -> Failure {
    eprintln!("{cause}");
    Failure(StatusCode::SERVICE_UNAVAILABLE, "try again")
}

impl From<sqlx::Error> for Failure {
    fn from(error: sqlx::Error) -> Self {
        match error {
            sqlx::Error::RowNotFound => NO_SUCH_ORDER,
            sqlx::Error::Database(cause) if cause.is_foreign_key_violation() => NO_SUCH_ORDER,
            other => unavailable(other),
        }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (self.0, self.1).into_response()
    }
}
