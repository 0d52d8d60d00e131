//! Reading files: codes 06xx.

codes! {}
