// One word of SKINNY's tweakey, or one share of it, on its way round the pipeline beside its block.
module skinny_tweakey #(
    parameter WORD   = 1,  // TK1, TK2 or TK3
    parameter CYCLES = 0   // of the S-boxes
) (
    input          clk,
    input          load,
    input          update,   // at the end of a round
    input          recycle,  // at the end of any other pass
    input  [127:0] loaded,
    output [ 63:0] round_key
);
  localparam [63:0] BYTE_FROM = 64'h7654_3210_bcea_d8f9;  // one digit a byte, byte 0 on the right

  reg [127:0] held;
  wire [127:0] late, updated;
  delay #(128, CYCLES) pipeline (clk, held, late);
  assign round_key = late[63:0];

  genvar k;
  for (k = 0; k < 16; k = k + 1) begin : place
    wire [7:0] x = late[8*BYTE_FROM[4*k+:4]+:8];
    assign updated[8*k+:8] = WORD == 1 || k >= 8 ? x
        : WORD == 2 ? {x[6:0], x[7] ^ x[5]}
        : {x[0] ^ x[6], x[7:1]};
  end

  always @(posedge clk) held <= loaded & {128{load}} | updated & {128{update}} | late & {128{recycle}};
endmodule
