`include "masking.vh"

// The permutations of PRIMATE-80 or -120, on a state that is packed as in the CAESAR modes.
// docs/hardware.md has the ports' convention.
module primate #(
    parameter SHARES = 2,
    parameter ROWS   = 5,
    parameter SBOXES = 8 * ROWS
) (
    input                                      clk,
    input                                      rst,
    input                                      start,
    input  [                              1:0] permutation,  // 0 to 3 for p1 to p4
    input  [               40*ROWS*SHARES-1:0] state,
    input  [SBOXES*7*`HPC3_RANDOM(SHARES)-1:0] random,
    output [               40*ROWS*SHARES-1:0] permuted,
    output                                     done
);
  localparam SIZE = 40 * ROWS;
  localparam [19:0] FIRST_CONSTANTS = {5'h18, 5'h1e, 5'h18, 5'h01};
  localparam [27:0] SHIFTS = ROWS == 5 ? 28'h7_4210 : 28'h754_3210;  // one digit a row, row 0 on the right

  wire [SIZE*SHARES-1:0] next, substituted;
  wire [5*SBOXES*SHARES-1:0] x, y;
  wire [5:0] round;
  wire [5:0] rounds = ^permutation ? 6 : 12;
  wire round_done;
  wire unused = &round;
  round_loop #(SHARES, 5, 8 * ROWS, SBOXES, `HPC3_CYCLES(SHARES)) loop (
      clk, rst, start, rounds, next, substituted, x, y, round, round_done, done
  );
  primate_sbox #(SHARES) sbox[SBOXES-1:0] (clk, x, random, y);

  reg [4:0] constant;
  always @(posedge clk)
    if (start) constant <= FIRST_CONSTANTS[5*permutation+:5];
    else if (round_done) constant <= {constant[3:0], constant[4] ^ constant[1]};
  wire [SIZE-1:0] constants = {{SIZE - 50{1'b0}}, constant, 45'd0};

  genvar s, r, c;
  for (s = 0; s < SHARES; s = s + 1) begin : share
    wire [SIZE-1:0] number, elements, mixed, result;
    reverse #(5 * ROWS) from_bytes (state[SIZE*s+:SIZE], number);
    reverse #(8 * ROWS, 5) to_elements (number, elements);

    for (c = 0; c < 8; c = c + 1) begin : column
      wire [5*ROWS-1:0] in, out;
      primate_mix #(ROWS) mix (in, out);
      for (r = 0; r < ROWS; r = r + 1) begin : row
        localparam integer FROM = (c + {28'd0, SHIFTS[4*r+:4]}) % 8;
        assign in[5*r+:5] = substituted[SIZE*s+5*(8*r+FROM)+:5];
        assign mixed[5*(8*r+c)+:5] = out[5*r+:5];
      end
    end

    wire [SIZE-1:0] finished = mixed ^ (s == 0 ? constants : 0);
    assign next[SIZE*s+:SIZE] = start ? elements : finished;
    reverse #(8 * ROWS, 5) from_elements (finished, result);
    reverse #(5 * ROWS) to_bytes (result, permuted[SIZE*s+:SIZE]);
  end
endmodule
