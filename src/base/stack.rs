//! Room for recursion. Terms and syntax trees have a depth limit, and this stack fits it.

/// Runs `work` on this thread with a large stack, which costs only the pages it touches.
#[cfg(not(target_family = "wasm"))]
pub fn with_room<T>(work: impl FnOnce() -> T) -> T {
    const STACK_BYTES: usize = 256 << 20;
    stacker::maybe_grow(STACK_BYTES / 2, STACK_BYTES, work)
}

/// WebAssembly runs on the browser's call stack, which a program cannot replace.
#[cfg(target_family = "wasm")]
pub fn with_room<T>(work: impl FnOnce() -> T) -> T {
    work()
}
