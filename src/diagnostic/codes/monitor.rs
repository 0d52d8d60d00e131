//! Monitors and logs: codes 05xx.

codes! {}
