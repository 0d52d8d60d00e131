//! End-to-end tests. They run the `socc` binary as a user would, in one test program so that it
//! links once.

mod fixtures;
mod knowledge;
mod monitors;
mod network;
mod sampling;
mod support;
mod tooling;
