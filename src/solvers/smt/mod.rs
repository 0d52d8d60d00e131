//! Drives z3 and cvc5.
