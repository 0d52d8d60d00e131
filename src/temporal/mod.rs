//! LTL to minimal three-valued automata.
