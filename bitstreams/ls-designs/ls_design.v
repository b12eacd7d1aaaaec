`include "masking.vh"

// Fantomas, Robin or Robin* encryption. docs/hardware.md has the ports' convention.
module ls_design #(
    parameter SHARES = 2,
    parameter ROBIN  = 0,
    parameter STAR   = 0,  // round constants in every row
    parameter SBOXES = 16
) (
    input                                               clk,
    input                                               rst,
    input                                               start,
    input  [                            128*SHARES-1:0] plaintext,
    input  [                            128*SHARES-1:0] key,
    input  [SBOXES*(11+ROBIN)*`HPC3_RANDOM(SHARES)-1:0] random,
    output [                            128*SHARES-1:0] ciphertext,
    output                                              done
);
  localparam [5:0] ROUNDS = ROBIN != 0 ? 16 : 12;

  wire [128*SHARES-1:0] next, substituted;
  wire [8*SBOXES*SHARES-1:0] x, y;
  wire [5:0] round;
  wire round_done;
  wire unused = round_done;
  round_loop #(SHARES, 8, 16, SBOXES, (4 + 2 * ROBIN) * `HPC3_CYCLES(SHARES)) loop (
      clk, rst, start, ROUNDS, next, substituted, x, y, round, round_done, done
  );
  if (ROBIN != 0) begin : robin
    robin_sbox #(SHARES) sbox[SBOXES-1:0] (clk, x, random, y);
  end else begin : fantomas
    fantomas_sbox #(SHARES) sbox[SBOXES-1:0] (clk, x, random, y);
  end

  // Those of the round to come, since they precede its S-boxes.
  wire [127:0] constants;
  genvar s, r;
  if (STAR != 0) begin : every_row
    wire [15:0] word = 16'd2199 * round;
    for (r = 0; r < 8; r = r + 1) begin : row
      assign constants[16*r+:16] = word << r | word >> 16 - r;
    end
  end else begin : first_row
    ls_lbox #(ROBIN) lbox ({10'd0, round + 6'd1}, constants[15:0]);
    assign constants[127:16] = 0;
  end

  for (s = 0; s < SHARES; s = s + 1) begin : share
    wire [127:0] rows, mixed;
    transpose #(16, 8) to_rows (substituted[128*s+:128], rows);
    ls_lbox #(ROBIN) lbox[7:0] (rows, mixed);
    wire [127:0] keyed = (start ? plaintext[128*s+:128] : mixed) ^ key[128*s+:128];
    transpose #(8, 16) to_columns (keyed ^ (s == 0 ? constants : 0), next[128*s+:128]);
    assign ciphertext[128*s+:128] = keyed;
  end
endmodule
