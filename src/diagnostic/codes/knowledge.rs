//! Knowledge: codes 04xx.

codes! {}
