// A circulant matrix on 32 bits: one rotation for each one in its first column, or for each pair of ones.
module pyjamask_circulant #(
    parameter [31:0] COLUMN = 32'h8000_0000,
    parameter        GAP    = 1               // the distance at which most of those ones pair up
) (
    input      [31:0] x,
    output reg [31:0] y
);
  function [31:0] right(input [31:0] word, input integer by);
    right = word >> by | word << 32 - by;
  endfunction

  // The first one of each pair.
  function [31:0] paired(input [31:0] column);
    reg [31:0] free;
    integer at;
    begin
      paired = 0;
      free = column;
      for (at = 31; at >= 0; at = at - 1)
        if (free[at] && free[(at+32-GAP)%32]) begin
          paired[at] = 1;
          free = free ^ 1 << at ^ right(1 << at, GAP);
        end
    end
  endfunction

  localparam [31:0] PAIRS = paired(COLUMN), SINGLES = COLUMN ^ PAIRS ^ right(PAIRS, GAP);
  wire [31:0] pair = x ^ right(x, GAP);
  integer k;
  always @* begin
    y = 0;
    for (k = 0; k < 32; k = k + 1) begin
      if (SINGLES[31-k]) y = y ^ right(x, k);
      if (PAIRS[31-k]) y = y ^ right(pair, k);
    end
  end
endmodule
