// Sends SimpleSerial 2.1 replies. Stuffing needs to look ahead, so a reply is gathered first.
module frame_sender (
    input        clk,
    input        put,    // takes `data`, if it is ready
    input        close,  // adds the CRC and sends, if it is ready
    input  [7:0] data,
    output       ready,
    output       line
);
  localparam [1:0] GATHERING = 0, ENDING = 1, FETCHING = 2, SENDING = 3;
  reg [1:0] state = GATHERING;
  (* no_rw_check *) reg [7:0] frame[0:255];
  // `last_zero` is the place that waits for its distance to the next zero, and later the place being sent.
  reg [7:0] size = 0, last_zero = 0, crc = 0, fetched;
  wire [7:0] next_crc;
  wire [7:0] place = size + 8'd1;
  crc8 check (crc, data, next_crc);

  assign ready = state == GATHERING;
  wire free;
  wire adding = ready && (put || close), is_last = last_zero == place;
  wire [7:0] added = close ? crc : data;
  wire is_zero = state == ENDING || added == 0;
  uart_sender uart (clk, state == SENDING, is_last ? 8'd0 : fetched, free, line);

  always @(posedge clk) begin
    if (adding || state == ENDING) frame[is_zero ? last_zero : place] <= is_zero ? place - last_zero : added;
    if (state == FETCHING) fetched <= frame[last_zero];
    if (adding) {size, crc} <= {place, next_crc};
    if (adding && is_zero) last_zero <= place;
    case (state)
      GATHERING: if (close) state <= ENDING;
      ENDING: {state, last_zero} <= {FETCHING, 8'd0};
      FETCHING: state <= SENDING;
      SENDING:
      if (free && is_last) {state, size, last_zero, crc} <= 0;
      else if (free) {state, last_zero} <= {FETCHING, last_zero + 8'd1};
    endcase
  end
endmodule
