//! A small HTTP server for one user's browser.
//!
//! It listens on loopback only. Every path starts with a random token, which keeps out the
//! machine's other users and other web pages, and the `Host` header must name loopback, which keeps
//! out a page whose own name has been pointed at this machine.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use serde::Serialize;

/// Cookies that other local servers have set come along with each request, so this is generous.
const LONGEST_HEAD: usize = 64 << 10;
const MOST_CONNECTIONS: usize = 64;
const PATIENCE: Duration = Duration::from_secs(20);

pub(crate) struct Response {
    status: &'static str,
    content_type: &'static str,
    body: Arc<Vec<u8>>,
    last: bool,
}

impl Response {
    pub(crate) fn ok(content_type: &'static str, body: impl Into<Arc<Vec<u8>>>) -> Self {
        Self {
            status: "200 OK",
            content_type,
            body: body.into(),
            last: false,
        }
    }

    pub(crate) fn html(page: &str) -> Self {
        Self::ok("text/html; charset=utf-8", page.as_bytes().to_vec())
    }

    pub(crate) fn json(value: &impl Serialize) -> Result<Self> {
        Ok(Self::ok("application/json", serde_json::to_vec(value)?))
    }

    pub(crate) fn not_found() -> Self {
        Self::refusal("404 Not Found", "There is nothing at this address.")
    }

    /// Stops the server once this response has been sent whole.
    pub(crate) fn then_stop(self) -> Self {
        Self { last: true, ..self }
    }

    fn refusal(status: &'static str, why: &str) -> Self {
        Self {
            status,
            ..Self::ok("text/plain; charset=utf-8", why.as_bytes().to_vec())
        }
    }

    fn send(&self, stream: &mut TcpStream) -> io::Result<()> {
        // Without the referrer policy, Perfetto's host would be told the token.
        let head = format!(
            "HTTP/1.1 {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nConnection: close\r\n\
             Cache-Control: no-store\r\nReferrer-Policy: no-referrer\r\n\
             X-Content-Type-Options: nosniff\r\nX-Frame-Options: DENY\r\n\r\n",
            self.status,
            self.content_type,
            self.body.len()
        );
        stream.write_all(head.as_bytes())?;
        stream.write_all(&self.body)
    }
}

pub(super) struct Server {
    listener: TcpListener,
    token: String,
}

impl Server {
    /// Port 0 stands for any free one.
    pub(super) fn bind(port: u16) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .with_context(|| format!("cannot listen on port {port} of 127.0.0.1"))?;
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(|error| anyhow!("cannot make a token: {error}"))?;
        let token = format!("{:032x}", u128::from_le_bytes(random));
        Ok(Self { listener, token })
    }

    pub(super) fn address(&self) -> Result<String> {
        let socket = self.listener.local_addr()?;
        Ok(format!("http://{socket}/{}/", self.token))
    }

    /// Answers until a response stops it. `route` is given what follows the token in each path.
    pub(super) fn serve(self, route: impl Fn(&str) -> Result<Response> + Send + Sync + 'static) {
        let Self { listener, token } = self;
        let (stop, stopped) = mpsc::channel();
        let shared = Arc::new((token, route, stop));
        // Browsers open connections that they never use, so no connection's thread is waited for.
        thread::spawn(move || {
            for stream in listener.incoming() {
                let Ok(mut stream) = stream else {
                    thread::sleep(Duration::from_millis(50));
                    continue;
                };
                if Arc::strong_count(&shared) > MOST_CONNECTIONS {
                    continue;
                }
                let shared = Arc::clone(&shared);
                thread::spawn(move || {
                    let (token, route, stop) = &*shared;
                    if answer(&mut stream, token, route).is_ok_and(|last| last) {
                        let _ = stop.send(());
                    }
                });
            }
        });
        let _ = stopped.recv();
    }
}

/// Answers one request, and says whether it was the last.
fn answer(
    stream: &mut TcpStream,
    token: &str,
    route: impl Fn(&str) -> Result<Response>,
) -> io::Result<bool> {
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.set_write_timeout(Some(PATIENCE))?;
    stream.set_nodelay(true)?;
    let mut head = Vec::new();
    let response = loop {
        let mut block = [0; 4096];
        match stream.read(&mut block)? {
            0 => return Ok(false),
            read => head.extend_from_slice(&block[..read]),
        }
        let mut headers = [httparse::EMPTY_HEADER; 100];
        let mut request = httparse::Request::new(&mut headers);
        match request.parse(&head) {
            Ok(httparse::Status::Complete(_)) => break respond(&request, token, route),
            Ok(httparse::Status::Partial) if head.len() < LONGEST_HEAD => {}
            _ => break Response::refusal("400 Bad Request", "The request cannot be read."),
        }
    };
    response.send(stream)?;
    if response.last {
        // The browser closes once it has everything; exiting sooner could cut the body short.
        let _ = stream.read(&mut [0]);
    }
    Ok(response.last)
}

fn respond(
    request: &httparse::Request<'_, '_>,
    token: &str,
    route: impl Fn(&str) -> Result<Response>,
) -> Response {
    let mut hosts = (request.headers.iter()).filter(|each| each.name.eq_ignore_ascii_case("host"));
    if !matches!((hosts.next(), hosts.next()), (Some(host), None) if is_loopback(host.value)) {
        return Response::refusal("403 Forbidden", "The host must be 127.0.0.1 or localhost.");
    }
    let path = request.path.and_then(|path| path.strip_prefix('/'));
    let parts = path.and_then(|path| path.split_once('/'));
    let Some((_, rest)) = parts.filter(|(given, _)| is_token(given, token)) else {
        let why = "Use the whole address that trace-cli printed.";
        return Response::refusal("403 Forbidden", why);
    };
    if request.method != Some("GET") {
        return Response::refusal("405 Method Not Allowed", "Only GET is served.");
    }
    route(rest.split_once('?').map_or(rest, |(path, _query)| path)).unwrap_or_else(|error| {
        Response::refusal("500 Internal Server Error", &format!("{error:#}"))
    })
}

/// Any port will do, since a tunnel may give the browser another one.
fn is_loopback(host: &[u8]) -> bool {
    let host = String::from_utf8_lossy(host);
    let (name, port) = host.split_once(':').unwrap_or((&host, "80"));
    (name == "127.0.0.1" || name.eq_ignore_ascii_case("localhost")) && port.parse::<u16>().is_ok()
}

/// Takes the same time however much of the token is right.
fn is_token(given: &str, token: &str) -> bool {
    let pairs = given.bytes().zip(token.bytes());
    given.len() == token.len() && pairs.fold(0, |differences, (a, b)| differences | (a ^ b)) == 0
}
