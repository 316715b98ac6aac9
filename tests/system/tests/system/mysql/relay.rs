//! A relay that makes a server speak as another product does, and keeps the client's queries.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use crate::*;

pub struct Relay {
    pub url: String,
    /// All that it has passed on, as it was read.
    chunks: Arc<Mutex<Vec<Vec<u8>>>>,
}

impl Relay {
    /// Replaces `old` by `new`, which is as long.
    pub fn replacing(server: &Server, old: &'static [u8], new: &'static [u8]) -> Self {
        Self::to(server, move |chunk| replace(chunk, old, new))
    }

    /// Gives this error in place of a refused login.
    pub fn refusing(server: &Server, code: u16, message: &'static str) -> Self {
        Self::to(server, move |chunk| replace_error(chunk, code, message))
    }

    /// Gives this error for each call of a function.
    pub fn refusing_a_function(
        server: &Server,
        name: &'static [u8],
        code: u16,
        message: &'static str,
    ) -> Self {
        Self::to(server, move |chunk| {
            replace(chunk, name, &vec![b'x'; name.len()]);
            if chunk.windows(name.len()).any(|part| part.iter().all(|&byte| byte == b'x')) {
                replace_error(chunk, code, message);
            }
        })
    }

    /// `change` sees both directions.
    pub fn to(server: &Server, change: impl Fn(&mut Vec<u8>) + Copy + Send + 'static) -> Self {
        let (listener, target) = (TcpListener::bind("127.0.0.1:0").unwrap(), server.port);
        let port = listener.local_addr().unwrap().port();
        let url = server.mysql_url().replace(&target.to_string(), &port.to_string());
        // It cannot read TLS, which MySQL offers by default.
        let url = format!("{url}?ssl-mode=disabled");
        let relay = Self { url, chunks: Arc::default() };
        let chunks = relay.chunks.clone();
        let pump = move |mut from: TcpStream, mut to: TcpStream| {
            let mut buffer = [0; 1 << 16];
            while let Ok(len @ 1..) = from.read(&mut buffer) {
                let mut chunk = buffer[..len].to_vec();
                change(&mut chunk);
                chunks.lock().unwrap().push(chunk.clone());
                let _ = to.write_all(&chunk);
            }
            let _ = to.shutdown(Shutdown::Both);
        };
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let server = TcpStream::connect(("127.0.0.1", target)).unwrap();
                for (from, to) in [(&client, &server), (&server, &client)] {
                    let (from, to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                    let pump = pump.clone();
                    thread::spawn(move || pump(from, to));
                }
            }
        });
        relay
    }

    pub fn queries(&self) -> Vec<String> {
        // After its length, a query has the sequence number 0 and the command 3.
        let query = |chunk: &Vec<u8>| {
            Some(String::from_utf8_lossy(chunk.get(3..)?.strip_prefix(&[0, 3])?).into_owned())
        };
        self.chunks.lock().unwrap().iter().filter_map(query).collect()
    }
}

fn replace(chunk: &mut [u8], old: &[u8], new: &[u8]) {
    if let Some(start) = chunk.windows(old.len()).position(|part| part == old) {
        chunk[start..][..old.len()].copy_from_slice(new);
    }
}

/// MySQL sends a refusal together with the packet before it.
fn replace_error(chunk: &mut Vec<u8>, code: u16, message: &str) {
    let mut start = 0;
    while let Some(&[low, middle, high, number, kind, _, _, mark]) = chunk.get(start..start + 8) {
        if (kind, mark) == (0xff, b'#') {
            let error = [&[0xff][..], &code.to_le_bytes(), b"#HY000", message.as_bytes()].concat();
            *chunk = [&chunk[..start], &[error.len() as u8, 0, 0, number], &error].concat();
            return;
        }
        start += 4 + u32::from_le_bytes([low, middle, high, 0]) as usize;
    }
}
