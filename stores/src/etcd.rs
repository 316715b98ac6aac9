//! etcd: a key per key, through the JSON gateway, which needs no `protoc` to build.

use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};
use http_body_util::{BodyExt, Full};
use hyper::body::Bytes;
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper::{Request, StatusCode, header};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};

use crate::connection::connect;
use crate::error::Error;
use crate::records::{FIRST_KEY, Records, Swap, UnixMicros};
use crate::server::{Client, Failure, Fallible, permanent};
use crate::tls::Check;
use crate::url::{Endpoint, Url, malformed};

/// etcd's default limit on the operations of one transaction.
const MAX_TXN_OPS: usize = 128;

pub(super) struct Etcd {
    sender: SendRequest<Full<Bytes>>,
    host: String,
    token: Option<String>,
    prefix: String,
    /// Once it has been asked: when the server started, if it says.
    started: Option<Option<UnixMicros>>,
}

impl Client for Etcd {
    fn complete(url: &mut Url) -> Result<(), Error> {
        url.check_login()?;
        uses_tls(url).map(drop)
    }

    fn classify(error: &(dyn std::error::Error + 'static)) -> Failure {
        // The gateway's status codes differ between versions, and the messages do not.
        match error.to_string() {
            text if text.contains("authentication failed")
                || text.contains("user name is empty") =>
            {
                Failure::Login
            }
            text if text.contains("permission denied") => Failure::Permanent,
            text if text.contains("too many requests") || text.contains("request timed out") => {
                Failure::Busy
            }
            _ => Failure::Passing,
        }
    }

    async fn connect(
        url: &Url,
        endpoint: &Endpoint,
        namespace: &str,
        _: Duration,
    ) -> Fallible<Self> {
        let check = match url.parameter("sslmode") {
            Some(_) => Check::Name,
            None => Check::NameUnlessRoot,
        };
        let stream = connect(url, endpoint, uses_tls(url)?.then_some(check)).await?;
        let (sender, connection) = handshake(TokioIo::new(stream)).await?;
        tokio::spawn(connection);
        let prefix = format!("{}/", url.tree_of(namespace));
        let mut etcd =
            Self { sender, host: endpoint.to_string(), token: None, prefix, started: None };
        if let Some(user) = &url.user {
            match etcd
                .post("auth/authenticate", json!({"name": user, "password": url.password}))
                .await
            {
                Ok((reply, _)) => etcd.token = reply["token"].as_str().map(str::to_owned),
                // So that credentials can be rolled out before they are required.
                Err(error) if error.to_string().contains("authentication is not enabled") => {}
                Err(error) => return Err(error),
            }
        }
        Ok(etcd)
    }

    async fn read(&mut self, keys: Option<&[String]>, _: bool) -> Fallible<Records> {
        let ranges = match keys.filter(|keys| keys.len() <= MAX_TXN_OPS) {
            Some(keys) => keys.iter().map(|key| json!({"key": self.path(key)})).collect(),
            // '0' is the character after '/'.
            None => vec![json!({
                "key": BASE64_STANDARD.encode(&self.prefix),
                "range_end": BASE64_STANDARD.encode(format!("{}0", self.prefix.trim_end_matches('/'))),
            })],
        };
        // Linearizable, which is the default.
        let reads: Vec<_> =
            ranges.into_iter().map(|range| json!({"request_range": range})).collect();
        let (reply, clock) = self.post("kv/txn", json!({"success": reads})).await?;
        let (mut entries, mut created) = (Vec::new(), &Value::Null);
        for response in reply["responses"].as_array().ok_or("etcd's reply has no responses")? {
            for pair in response["response_range"]["kvs"].as_array().into_iter().flatten() {
                let bytes =
                    |name: &str| BASE64_STANDARD.decode(pair[name].as_str().unwrap_or_default());
                let path = String::from_utf8_lossy(&bytes("key")?).into_owned();
                let name = path.strip_prefix(&self.prefix).unwrap_or_default();
                if name == FIRST_KEY {
                    created = &pair["create_revision"];
                }
                entries.push((name.to_owned(), bytes("value")?));
            }
        }
        // Copied keys have new revisions, and a cluster that starts from old files has a new term.
        let header = &reply["header"];
        let identity = format!("{} {} {created}", header["cluster_id"], header["raft_term"]);
        let (clock, intact_since) = (clock.map(Into::into), self.started().await?);
        Ok(Records { clock, identity, intact_since, ..Records::of(entries) })
    }

    async fn swap(&mut self, swap: &Swap) -> Fallible<bool> {
        let key = self.path(&swap.key);
        let compare = match &swap.old {
            Some(old) => {
                json!({"key": key, "result": "EQUAL", "target": "VALUE", "value": BASE64_STANDARD.encode(old)})
            }
            None => {
                json!({"key": key, "result": "EQUAL", "target": "CREATE", "create_revision": 0})
            }
        };
        let put = json!({"request_put": {"key": key, "value": BASE64_STANDARD.encode(&swap.new)}});
        let (reply, _) =
            self.post("kv/txn", json!({"compare": [compare], "success": [put]})).await?;
        Ok(reply["succeeded"] == true)
    }
}

impl Etcd {
    fn path(&self, key: &str) -> String {
        BASE64_STANDARD.encode(format!("{}{key}", self.prefix))
    }

    /// When the server started. Nothing else shows a restored snapshot, which can have the same
    /// cluster id and term as before.
    async fn started(&mut self) -> Fallible<Option<UnixMicros>> {
        if let Some(started) = self.started {
            return Ok(started);
        }
        let request = Request::get("/metrics").header(header::HOST, &self.host);
        self.sender.ready().await?;
        let reply = self.sender.send_request(request.body(Full::default())?).await?;
        let metrics = reply.into_body().collect().await?.to_bytes();
        let secs = String::from_utf8_lossy(&metrics)
            .lines()
            .find_map(|line| line.strip_prefix("process_start_time_seconds ")?.parse::<f64>().ok());
        Ok(*self.started.insert(secs.map(|secs| UnixMicros((secs * 1e6) as i64))))
    }

    /// The reply, and the server's time.
    async fn post(&mut self, call: &str, body: Value) -> Fallible<(Value, Option<SystemTime>)> {
        let mut request = Request::post(format!("/v3/{call}")).header(header::HOST, &self.host);
        if let Some(token) = &self.token {
            request = request.header(header::AUTHORIZATION, token);
        }
        self.sender.ready().await?;
        let (head, body) =
            self.sender.send_request(request.body(body.to_string().into())?).await?.into_parts();
        let reply: Value =
            serde_json::from_slice(&body.collect().await?.to_bytes()).unwrap_or_default();
        if head.status == StatusCode::NOT_FOUND && reply["message"].is_null() {
            return Err(permanent(
                "this server has no JSON gateway; if etcd was started with --config-file, \
                 add `enable-grpc-gateway: true` to that file",
            ));
        }
        if !head.status.is_success() || !reply["header"].is_object() {
            let cause = reply["message"].as_str().unwrap_or("no answer from etcd's JSON gateway");
            return Err(format!("{cause} (HTTP {})", head.status).into());
        }
        // The date is in whole seconds; within that second our own clock is the best guess.
        let date = head
            .headers
            .get(header::DATE)
            .and_then(|date| httpdate::parse_http_date(date.to_str().ok()?).ok());
        Ok((reply, date.map(|date| SystemTime::now().clamp(date, date + Duration::from_secs(1)))))
    }
}

fn uses_tls(url: &Url) -> Result<bool, Error> {
    match url.parameter("sslmode") {
        None => Ok(["sslrootcert", "sslcert", "sslkey"]
            .iter()
            .any(|name| url.parameter(name).is_some())),
        Some("verify-full") => Ok(true),
        Some("disable") => Ok(false),
        Some(_) => Err(malformed("has an sslmode other than disable or verify-full")),
    }
}
