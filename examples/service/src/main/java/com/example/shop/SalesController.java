package com.example.shop;

import dev.millrace.spring.PipelineLifecycle;
import java.time.Instant;
import java.util.Map;
import java.util.TreeMap;
import org.apache.beam.sdk.transforms.windowing.IntervalWindow;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

/** Answers from the pipeline's committed state, whichever instance has it. */
@RestController
class SalesController {
  private final PipelineLifecycle pipeline;

  SalesController(PipelineLifecycle pipeline) {
    this.pipeline = pipeline;
  }

  /** Returns the euro cents so far in each open window, by its start. */
  @GetMapping("/sales/{region}")
  Map<Instant, Long> sales(@PathVariable String region) {
    Map<Instant, Long> sums = new TreeMap<>();
    pipeline
        .result()
        .orElseThrow(() -> new IllegalStateException("The pipeline is not running."))
        .queryKey("Sum", region)
        .<Long>windows()
        .forEach((window, sum) -> sums.put(ToSales.start((IntervalWindow) window), sum));
    return sums;
  }

  @ExceptionHandler
  ProblemDetail noAnswer(IllegalStateException e) {
    return ProblemDetail.forStatusAndDetail(HttpStatus.SERVICE_UNAVAILABLE, e.getMessage());
  }
}
