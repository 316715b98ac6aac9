//! From a request to its reply.

use std::sync::atomic::{AtomicBool, Ordering};

use hyper::body::{Body as _, Incoming};
use hyper::header::{self, HeaderMap, HeaderName, HeaderValue};
use hyper::{Method, Request, Response, StatusCode};
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusRecorder};
use nivis::{ErrorKind, Format};
use subtle::ConstantTimeEq;

use super::body::{Body, List};
use super::limits;
use super::queue::{Queue, Refusal};
use crate::output::quoted;

const MOST_IDS: usize = 100_000;
const TEXT: &str = "text/plain; charset=utf-8";
const JSON: &str = "application/json";

type Reply = Response<Body>;

pub struct Routes {
    queue: Queue,
    /// The label of its metrics.
    name: String,
    token: Option<String>,
    recorder: PrometheusRecorder,
    /// It guards no other data, so every access is `Relaxed`.
    is_draining: AtomicBool,
}

impl Routes {
    pub fn new(queue: Queue, name: &str, token: Option<String>) -> Self {
        let recorder = PrometheusBuilder::new().build_recorder();
        Self { queue, name: name.to_owned(), token, recorder, is_draining: AtomicBool::new(false) }
    }

    /// From now on, `/ready` turns balancers away.
    pub fn begin_drain(&self) {
        self.is_draining.store(true, Ordering::Relaxed);
    }

    pub fn is_draining(&self) -> bool {
        self.is_draining.load(Ordering::Relaxed)
    }

    pub async fn reply(&self, request: Request<Incoming>) -> Reply {
        let (ids, headers) = (&self.queue.ids, request.headers());
        match request.uri().path() {
            _ if !matches!(*request.method(), Method::GET | Method::HEAD) => {
                with(refused(StatusCode::METHOD_NOT_ALLOWED, "use GET"), header::ALLOW, "GET, HEAD")
            }
            _ if !request.body().is_end_stream() => {
                limits::REQUEST_BODY.reached();
                with(
                    refused(StatusCode::PAYLOAD_TOO_LARGE, "a request must have no body"),
                    header::CONNECTION,
                    "close",
                )
            }
            "/live" => reply(TEXT, Body::text("")),
            "/ready" if self.is_draining() => unavailable("this server is about to stop"),
            "/ready" if ids.status().is_ready() => reply(TEXT, Body::text("ready\n")),
            "/ready" => unavailable("not ready; this server's log gives the cause"),
            _ if !self.is_authorized(headers) => {
                let refused = refused(
                    StatusCode::UNAUTHORIZED,
                    "send this server's token as Authorization: Bearer TOKEN",
                );
                with(refused, header::WWW_AUTHENTICATE, "Bearer")
            }
            path @ ("/id" | "/ids") => match parameters(request.uri().query(), path == "/ids") {
                Ok((count, format)) => {
                    self.ids(count, format, wants_json(headers)).await.unwrap_or_else(no_ids)
                }
                Err(fault) => refused(StatusCode::BAD_REQUEST, &fault),
            },
            "/metrics" => {
                metrics::with_local_recorder(&self.recorder, || ids.record_metrics(&self.name));
                reply(
                    "text/plain; version=0.0.4; charset=utf-8",
                    Body::text(self.recorder.handle().render()),
                )
            }
            _ => refused(StatusCode::NOT_FOUND, "use /id, /ids?n=1000, /ready, /live or /metrics"),
        }
    }

    /// A list of `count` IDs; or, without a count, one ID.
    async fn ids(
        &self,
        count: Option<usize>,
        format: Format,
        json: bool,
    ) -> Result<Reply, Refusal> {
        let body = if let Some(count) = count {
            let mut list = List::new(format, json);
            self.queue.take(count, |ids| list.extend(ids)).await?;
            Body::List(list)
        } else {
            let (quote, mut text) = (if json { "\"" } else { "" }, String::new());
            self.queue
                .take(1, |ids| text = [quote, &ids[0].encode(format), quote].concat())
                .await?;
            Body::text(text)
        };
        Ok(reply(if json { JSON } else { TEXT }, body))
    }

    fn is_authorized(&self, headers: &HeaderMap) -> bool {
        let Some(token) = &self.token else { return true };
        let sent = headers
            .get(header::AUTHORIZATION)
            .and_then(|value| value.to_str().ok()?.split_once(' '));
        sent.is_some_and(|(scheme, sent)| {
            scheme.eq_ignore_ascii_case("bearer")
                && sent.trim().as_bytes().ct_eq(token.as_bytes()).into()
        })
    }
}

/// `n`, which a list must have and a single ID must not, and `format`.
fn parameters(query: Option<&str>, is_list: bool) -> Result<(Option<usize>, Format), String> {
    const RANGE: &str = "give a whole number from 1 to 100000";
    let (mut count, mut format) = (None, None);
    for pair in query.into_iter().flat_map(|query| query.split('&')).filter(|pair| !pair.is_empty())
    {
        let is_repeated = match pair.split_once('=').unwrap_or((pair, "")) {
            ("n", _) if !is_list => {
                return Err("/id gives one ID; for more, use /ids?n=1000".into());
            }
            ("n", text) => {
                let n = text
                    .parse()
                    .ok()
                    .filter(|n| (1..=MOST_IDS).contains(n) && !text.starts_with('+'));
                count.replace(n.ok_or_else(|| format!("n is {}; {RANGE}", quoted(text)))?).is_some()
            }
            ("format", name) => {
                format.replace(name.parse::<Format>().map_err(|error| error.to_string())?).is_some()
            }
            (name, _) => {
                return Err(format!("there is no parameter {}; use n or format", quoted(name)));
            }
        };
        if is_repeated {
            return Err(format!("{} repeats a parameter; give each once", quoted(pair)));
        }
    }
    if is_list && count.is_none() {
        return Err(format!("n is missing; {RANGE}, as in /ids?n=1000"));
    }
    Ok((count, format.unwrap_or_default()))
}

/// Whether the client names JSON, and likes it no less than plain text. Some clients then read any
/// reply as JSON, which would round a bare ID.
fn wants_json(headers: &HeaderMap) -> bool {
    let weight_of = |wanted: &str| {
        let lists =
            headers.get_all(header::ACCEPT).into_iter().filter_map(|value| value.to_str().ok());
        lists.flat_map(|list| list.split(',')).find_map(|item| {
            let mut parts = item.split(';').map(str::trim);
            parts.next().filter(|name| name.eq_ignore_ascii_case(wanted))?;
            Some(parts.find_map(|part| part.strip_prefix("q=")?.parse().ok()).unwrap_or(1.0_f32))
        })
    };
    weight_of(JSON).is_some_and(|json| json > 0.0 && json >= weight_of("text/plain").unwrap_or(0.0))
}

/// It names no store, since a client need not know where that is.
fn no_ids(refusal: Refusal) -> Reply {
    match refusal {
        Refusal::Generator(error) if error.kind() == ErrorKind::LeaseExpired => unavailable(
            "this server has no lease from its store; try again, or try another replica",
        ),
        Refusal::Generator(error) if error.kind() != ErrorKind::TickFull => {
            unavailable(&error.to_string())
        }
        _ => {
            limits::CAPACITY.reached();
            unavailable(limits::CAPACITY.message)
        }
    }
}

fn reply(content_type: &'static str, body: Body) -> Reply {
    with(
        with(Response::new(body), header::CONTENT_TYPE, content_type),
        header::CACHE_CONTROL,
        "no-store",
    )
}

fn refused(status: StatusCode, message: &str) -> Reply {
    let mut reply = reply(TEXT, Body::text(format!("{message}\n")));
    *reply.status_mut() = status;
    // The message may quote the request, which no browser may take for HTML.
    with(reply, header::X_CONTENT_TYPE_OPTIONS, "nosniff")
}

/// The store is tried at least once a second, and the queue holds about a second of work.
fn unavailable(message: &str) -> Reply {
    with(refused(StatusCode::SERVICE_UNAVAILABLE, message), header::RETRY_AFTER, "1")
}

fn with(mut reply: Reply, name: HeaderName, value: &'static str) -> Reply {
    reply.headers_mut().insert(name, HeaderValue::from_static(value));
    reply
}
