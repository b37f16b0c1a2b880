package com.example.shop;

import java.time.Instant;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.windowing.IntervalWindow;
import org.apache.beam.sdk.values.KV;

/** Puts a region's sum together with the start of its window. */
final class ToSales extends DoFn<KV<String, Long>, KV<String, Sales>> {
  @ProcessElement
  public void process(
      @Element KV<String, Long> sum, IntervalWindow window, OutputReceiver<KV<String, Sales>> out) {
    out.output(KV.of(sum.getKey(), new Sales(start(window), sum.getValue())));
  }

  static Instant start(IntervalWindow window) {
    return Instant.ofEpochMilli(window.start().getMillis());
  }
}
