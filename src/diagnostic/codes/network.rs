//! Networks and probabilities: codes 03xx.

codes! {}
