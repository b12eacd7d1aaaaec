// Sizes of the gadgets for d shares. In every shared bus, share 0 has the lowest bits.
`ifndef MASKING_VH
`define MASKING_VH

// Unmasked gadgets have no registers, and a random port that they ignore, since none can be empty.
`define HPC2_CYCLES(d) ((d) > 1 ? 2 : 0)
`define HPC2_RANDOM(d) ((d) > 1 ? (d) * ((d) - 1) / 2 : 1)
`define HPC3_CYCLES(d) ((d) > 1 ? 1 : 0)
`define HPC3_RANDOM(d) (2 * `HPC2_RANDOM(d))
`define SQUARE_CYCLES(d) ((d) > 1 ? 1 : 0)
`define SQUARE_RANDOM(d) (7 * ((d) == 2 ? 2 : (d) == 3 ? 5 : (d) == 4 ? 12 : 1))

// What an S-box is made of: a sharing of one bit, and the sharing of 1 that negates it.
`define SHARED wire [SHARES-1:0]
`define ONE {{SHARES - 1{1'b0}}, 1'b1}

// The number of the pair of different shares i and j, in either order.
`define PAIR(i, j) ((i) > (j) ? (i) * ((i) - 1) / 2 + (j) : (j) * ((j) - 1) / 2 + (i))

// Doubles a 7-bit word mod 127.
`define TWICE(word) ((word) << 1 | (word) >> 6)

`endif
