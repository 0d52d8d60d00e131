//! Tests of monitors.
