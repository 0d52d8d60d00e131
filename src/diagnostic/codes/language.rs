//! Syntax, names and types: codes 01xx.

codes! {}
