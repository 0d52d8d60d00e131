//! Monitors as HOA and DOT.
