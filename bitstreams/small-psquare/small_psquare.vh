// What both small-pSquare cores know of the cipher.
`ifndef SMALL_PSQUARE_VH
`define SMALL_PSQUARE_VH

`define PSQUARE_ROUNDS(tau) ((tau) == 0 ? 36 : (tau) == 1 ? 64 : 84)
// A register starts with the bits of pi and turns left once a round. It gives two constants for each F.
`define PSQUARE_PI 64'hc90f_daa2_2168_c234
`define PSQUARE_CONSTANTS(pi) {pi[22:16], pi[38:32], pi[54:48], pi[6:0]}

`endif
