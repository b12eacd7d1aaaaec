`include "masking.vh"

// SKINNY-128 encryption for small FPGAs: one block at a time, through a few S-boxes.
// docs/hardware.md has the ports' convention.
module skinny_serial #(
    parameter SHARES = 2,
    parameter TWEAKS = 1,
    parameter SBOXES = 1
) (
    input                                        clk,
    input                                        rst,
    input                                        start,
    input  [                     128*SHARES-1:0] plaintext,
    input  [                     128*SHARES-1:0] key,
    input  [(TWEAKS > 0 ? 128 * TWEAKS : 1)-1:0] tweak,
    input  [  SBOXES*8*`HPC2_RANDOM(SHARES)-1:0] random,
    output [                     128*SHARES-1:0] ciphertext,
    output                                       done
);
  localparam RANDOM = 8 * `HPC2_RANDOM(SHARES);
  localparam [5:0] ROUNDS = TWEAKS == 0 ? 40 : TWEAKS == 1 ? 48 : 56;

  wire [128*SHARES-1:0] substituted;
  wire [8*SBOXES*SHARES-1:0] x, y;
  wire [5:0] round, next_constant;
  wire round_done;
  round_loop #(SHARES, 8, 16, SBOXES, 4 * `HPC2_CYCLES(SHARES)) loop (
      clk, rst, start, ROUNDS, start ? plaintext : ciphertext, substituted, x, y, round, round_done, done
  );

  genvar k;
  for (k = 0; k < SBOXES; k = k + 1) begin : place
    wire [8*SHARES-1:0] in, out;
    transpose #(8, SHARES) by_share (x[8*SHARES*k+:8*SHARES], in);
    skinny_sbox #(SHARES) sbox (clk, in, random[RANDOM*k+:RANDOM], out);
    transpose #(SHARES, 8) by_bit (out, y[8*SHARES*k+:8*SHARES]);
  end

  reg [5:0] constant;
  always @(posedge clk) if (start || round_done) constant <= start ? 1 : next_constant;
  wire next_round = round_done && !done, waiting = round != 0 && !round_done;
  skinny_linear #(SHARES, TWEAKS) linear (
      clk, start, next_round, waiting, constant, key, tweak, substituted, ciphertext, next_constant
  );
endmodule
