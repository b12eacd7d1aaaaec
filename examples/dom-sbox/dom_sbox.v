// The AES S-box with first-order domain-oriented masking (Gross, Mangard and Korak, 2016), in a tower field
// with normal bases (Canright, 2005). It takes a byte and 18 random bits in every cycle, and has 8 stages.
//
// Every multiplier's operands come straight from registers. Logic in between would let glitches carry
// share 0 and share 1 of the same bit into one cross product.
module dom_sbox #(
    parameter [0:0] FLAWED = 0
) (
    input  wire        clk,
    input  wire [7:0]  x0, x1,  // x = x0 ^ x1
    input  wire [17:0] random,
    output wire [7:0]  y0, y1
);
    // Matrices over GF(2), with a byte for each row. The second includes the matrix of AES's affine map.
    localparam [63:0] TO_TOWER = 64'h9b_01_61_4f_e7_71_63_e1;
    localparam [63:0] FROM_TOWER = 64'h82_88_14_8a_8f_d6_23_25;
    localparam [7:0] AFFINE_CONSTANT = 8'h63;

    function [7:0] transform(input [63:0] matrix, input [7:0] value);
        integer row;
        for (row = 0; row < 8; row = row + 1) transform[row] = ^(matrix[8*row +: 8] & value);
    endfunction

    // The norm's linear term: a square in GF(16), times the constant that defines GF(256) over it.
    function [3:0] scaled_square(input [3:0] value);
        scaled_square = {value[2] ^ value[0], value[3] ^ value[1], value[1] ^ value[0], value[0]};
    endfunction

    // Cycle 1: into the tower field, where a byte is two elements of GF(16).
    // The flaw has the register before this map, not after it, since a linear map seems to need none.
    wire [7:0] incoming0 = FLAWED ? x0 : transform(TO_TOWER, x0);
    wire [7:0] incoming1 = FLAWED ? x1 : transform(TO_TOWER, x1);
    reg [7:0] taken0, taken1;
    always @(posedge clk) begin
        taken0 <= incoming0;
        taken1 <= incoming1;
    end
    wire [7:0] tower0 = FLAWED ? transform(TO_TOWER, taken0) : taken0;
    wire [7:0] tower1 = FLAWED ? transform(TO_TOWER, taken1) : taken1;

    // Cycles 2 and 3: the norm, in GF(16).
    wire [3:0] product0, product1;
    dom_multiplier halves (
        .clk(clk), .a0(tower0[7:4]), .a1(tower1[7:4]), .b0(tower0[3:0]), .b1(tower1[3:0]),
        .random(random[3:0]), .y0(product0), .y1(product1));
    wire [3:0] linear0 = scaled_square(tower0[7:4] ^ tower0[3:0]);
    wire [3:0] linear1 = scaled_square(tower1[7:4] ^ tower1[3:0]);
    reg [3:0] square0, square1, norm0, norm1;
    always @(posedge clk) begin
        square0 <= linear0;
        square1 <= linear1;
        norm0 <= product0 ^ square0;
        norm1 <= product1 ^ square1;
    end

    // Cycles 4 to 7: its inverse.
    wire [3:0] factor0, factor1;
    dom_gf16_inverter inverter (
        .clk(clk), .x0(norm0), .x1(norm1), .random(random[9:4]), .y0(factor0), .y1(factor1));

    // Cycle 8: each half of the inverse is the other half of the byte, over the norm.
    wire [7:0] late0, late1, inverse0, inverse1;
    delay_line #(.CYCLES(6)) delay0 (.clk(clk), .in(tower0), .out(late0));
    delay_line #(.CYCLES(6)) delay1 (.clk(clk), .in(tower1), .out(late1));
    dom_multiplier high_half (
        .clk(clk), .a0(factor0), .a1(factor1), .b0(late0[3:0]), .b1(late1[3:0]), .random(random[13:10]),
        .y0(inverse0[7:4]), .y1(inverse1[7:4]));
    dom_multiplier low_half (
        .clk(clk), .a0(factor0), .a1(factor1), .b0(late0[7:4]), .b1(late1[7:4]), .random(random[17:14]),
        .y0(inverse0[3:0]), .y1(inverse1[3:0]));

    assign y0 = transform(FROM_TOWER, inverse0) ^ AFFINE_CONSTANT;
    assign y1 = transform(FROM_TOWER, inverse1);
endmodule
