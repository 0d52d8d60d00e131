//! SMT-LIB2 text.
