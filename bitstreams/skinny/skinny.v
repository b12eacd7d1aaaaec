`include "masking.vh"

// SKINNY-128 encryption with the key in TK1: a loop with nine register stages, or one if it is unmasked.
//
// Raise `start` for one cycle with a plaintext, key and tweak on their ports, in any cycle in which no
// earlier block comes round. Each stage carries a block of its own, or else zeros. Byte 0 has the lowest
// bits of each share.
module skinny #(
    parameter SHARES = 2,
    parameter TWEAKS = 1,  // 0, 1 or 2, for SKINNY-128-128, -256 and -384
    parameter SBOXES = 16  // or 4: then four passes substitute a row each, and a fifth does the rest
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
  localparam CYCLES = 4 * `HPC2_CYCLES(SHARES), RANDOM = 8 * `HPC2_RANDOM(SHARES);
  localparam SERIAL = SBOXES == 4;
  localparam [5:0] LAST_CONSTANT = TWEAKS == 0 ? 6'h1a : TWEAKS == 1 ? 6'h04 : 6'h0a;

  // Each block's control travels with it, and is read when it reaches the end of the loop.
  reg  [CYCLES:0] valid;
  reg  [     8:0] control;
  wire [     5:0] constant, next_constant;
  wire [     2:0] pass;
  delay #(9, CYCLES) control_pipeline (clk, control, {pass, constant});

  (* keep *) wire round_done = valid[CYCLES] && (!SERIAL || pass[2]);
  assign done = round_done && constant == LAST_CONSTANT;
  wire next_round = round_done && !done;
  wire next_row = SERIAL && valid[CYCLES] && !pass[2];

  integer stage;
  always @(posedge clk) begin
    valid[0] <= !rst && (start || next_round || next_row);
    for (stage = 1; stage <= CYCLES; stage = stage + 1) valid[stage] <= !rst && valid[stage-1];
    if (start) control <= 1;
    else if (next_round) control <= {3'd0, next_constant};
    else control <= {pass + 3'd1, constant} & {9{next_row}};
  end

  // Labels for the manifest: the state register has a round's input; the S-boxes have a result.
  (* keep *) wire round_begins = valid[0] && control[8:6] == 0;
  (* keep *) wire substituted = valid[CYCLES] && !pass[2];
  wire unused_labels = &{round_begins, substituted};

  wire [128*SHARES-1:0] after_sboxes;
  skinny_linear #(SHARES, TWEAKS, CYCLES) linear (
      clk, start, next_round, next_row, constant, key, tweak, after_sboxes, ciphertext, next_constant
  );

  genvar k, s;
  reg  [     128*SHARES-1:0] state;
  wire [8*SBOXES*SHARES-1:0] sbox_out;
  for (k = 0; k < SBOXES; k = k + 1) begin : place
    wire [8*SHARES-1:0] x, y;
    for (s = 0; s < SHARES; s = s + 1) begin : share
      assign x[8*s+:8] = state[128*s+8*k+:8];
      assign sbox_out[8*(SBOXES*s+k)+:8] = y[8*s+:8];
    end
    skinny_sbox #(SHARES) sbox (clk, x, random[RANDOM*k+:RANDOM], y);
  end

  for (s = 0; s < SHARES; s = s + 1) begin : share
    wire [127:0] rotated;
    if (SERIAL) begin : by_rows
      delay #(128, CYCLES) pipeline (clk, state[128*s+:128], after_sboxes[128*s+:128]);
      assign rotated = {sbox_out[32*s+:32], after_sboxes[128*s+32+:96]};
    end else begin : at_once
      assign {rotated, after_sboxes[128*s+:128]} = {128'd0, sbox_out[128*s+:128]};
    end

    always @(posedge clk)
      state[128*s+:128] <= plaintext[128*s+:128] & {128{start}}
          | ciphertext[128*s+:128] & {128{next_round}}
          | rotated & {128{next_row}};
  end
endmodule
