//! The playground's engine: a WebAssembly module that serves one request and is then thrown away.
//!
//! `page/` has the page itself, and `page/engine/messages.ts` the types of what the two exchange.

mod audit;
mod browser;
mod channel;
mod tasks;

use std::io::Read;

use serde_json::json;

/// The module's only export. It is compiled on every target, so that the lints see all of this.
#[cfg_attr(target_family = "wasm", unsafe(no_mangle))]
#[cfg_attr(not(target_family = "wasm"), allow(dead_code))]
extern "C" fn serve() {
    // A panic ends in a trap, which by itself tells the page nothing.
    std::panic::set_hook(Box::new(|panic| {
        channel::send(json!({"kind": "panic", "text": panic.to_string()}));
    }));
    let mut bytes = Vec::new();
    channel::Blob::REQUEST.reader().read_to_end(&mut bytes).expect("the request is readable");
    tasks::perform(serde_json::from_slice(&bytes).expect("the request is well formed"));
}
