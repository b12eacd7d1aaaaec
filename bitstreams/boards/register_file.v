`include "design.vh"

// The registers of docs/boards.md, on the bus's clock, around a runner on its own.
//
// Inputs and the result cross between the clocks as they are: they do not change while the other side uses them.
module register_file #(
    parameter OFFSET_BITS = 8  // of an address, below the register's number
) (
    input             bus_clk,
    input      [15:0] address,
    input             write,
    input      [ 7:0] write_data,
    output reg [ 7:0] read_data,
    output            busy,
    output     [ 7:0] clock_settings,
    output            led,
    input             clk,
    input             go_pin,          // a rising edge starts a run too
    output            trigger
);
  localparam [15:0] CLKSETTINGS = 'h00, USER_LED = 'h01, IDENTIFY = 'h04, GO = 'h05, TEXTIN = 'h06, CIPHEROUT = 'h09;
  localparam [15:0] KEY = 'h0a, TWEAK = 'h10, SEED = 'h12, MASKS_OFF = 'h13, RUN = 'h14, DESIGN = 'h15;
  localparam [63:0] DESIGN_ID = `DESIGN_ID;

  // A register that is longer than its offsets reach goes on into the next one's addresses.
  function [15:0] place(input [15:0] register, input [15:0] offset);
    place = (register << OFFSET_BITS) + offset;
  endfunction

  // Shares and the seed cannot be read back, so no multiplexer brings them together.
  reg [8*`TEXT_BYTES-1:0] text = 0;
  reg [8*`KEY_BYTES-1:0] key = 0;
  reg [8*`TWEAK_BYTES-1:0] tweak = 0;
  reg [79:0] seed = 0;
  reg [7:0] clocks = 0;
  reg lit = 0, masks_off = 0;
  assign {clock_settings, led} = {clocks, lit};

  // Each of these asks for something, or answers, by changing.
  reg asked = 0, answered = 0, seeded = 0;
  (* ASYNC_REG = "TRUE" *) reg [1:0] asked_seen = 0, answered_seen = 0, running_seen = 0;
  (* ASYNC_REG = "TRUE" *) reg [2:0] seeded_seen = 0, pin_seen = 0;
  wire running, finishing;
  assign busy = asked != answered_seen[1] || running_seen[1];

  reg [15:0] w;
  always @(posedge bus_clk) begin
    {answered_seen, running_seen} <= {answered_seen[0], answered, running_seen[0], running};
    if (write) begin
      for (w = 0; w < `TEXT_BYTES; w = w + 1) if (address == place(TEXTIN, w)) text[8*w+:8] <= write_data;
      for (w = 0; w < `KEY_BYTES; w = w + 1) if (address == place(KEY, w)) key[8*w+:8] <= write_data;
      for (w = 0; w < `TWEAK_BYTES; w = w + 1) if (address == place(TWEAK, w)) tweak[8*w+:8] <= write_data;
      for (w = 0; w < 10; w = w + 1) if (address == place(SEED, w)) seed[8*w+:8] <= write_data;
      if (address == place(SEED, 0)) seeded <= !seeded;
      if (address == place(CLKSETTINGS, 0)) clocks <= write_data;
      if (address == place(USER_LED, 0)) lit <= write_data[0];
      if (address == place(MASKS_OFF, 0)) masks_off <= write_data[0];
      if (address == place(GO, 0) && !busy) asked <= !asked;
    end
  end

  wire [8*`RESULT_BYTES-1:0] result;
  wire [31:0] run;
  wire go = asked_seen[1] != answered || pin_seen[2:1] == 2'b01, reseeded = ^seeded_seen[2:1];
  runner runner (clk, go, reseeded, masks_off, seed, text, key, tweak, result, run, running, finishing, trigger);

  always @(posedge clk) begin
    {asked_seen, seeded_seen, pin_seen} <= {asked_seen[0], asked, seeded_seen[1:0], seeded, pin_seen[1:0], go_pin};
    if (finishing) answered <= asked_seen[1];
  end

  reg [15:0] r;
  always @* begin
    case (address)
      place(CLKSETTINGS, 0): read_data = clocks;
      place(USER_LED, 0): read_data = {7'd0, lit};
      place(IDENTIFY, 0): read_data = 8'h2e;
      place(GO, 0): read_data = {7'd0, busy};
      place(MASKS_OFF, 0): read_data = {7'd0, masks_off};
      default: read_data = 0;
    endcase
    // Not during a run, so that the result's shares never meet here within a trace.
    for (r = 0; r < `RESULT_BYTES; r = r + 1)
      read_data = read_data | {8{!busy && address == place(CIPHEROUT, r)}} & result[8*r+:8];
    for (r = 0; r < 4; r = r + 1) read_data = read_data | {8{address == place(RUN, r)}} & run[8*r+:8];
    for (r = 0; r < 8; r = r + 1) read_data = read_data | {8{address == place(DESIGN, r)}} & DESIGN_ID[63-8*r-:8];
  end
endmodule
