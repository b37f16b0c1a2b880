package dev.millrace.internal.splittable;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.reflect.DoFnInvoker;
import org.apache.beam.sdk.transforms.reflect.DoFnInvokers;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollectionView;
import org.apache.beam.sdk.values.WindowedValue;
import org.apache.beam.sdk.values.WindowedValues;
import org.jspecify.annotations.Nullable;

/** Pairs each element, in each of its windows, with the pieces of its initial restriction. */
public final class SplitRestrictions<I, O> extends DoFn<I, KV<I, Object>> {
  private final DoFn<I, O> fn;
  private final Map<String, PCollectionView<?>> views;
  private transient @Nullable DoFnInvoker<I, O> invoker;

  public SplitRestrictions(DoFn<I, O> fn, Map<String, PCollectionView<?>> views) {
    this.fn = fn;
    this.views = new HashMap<>(views);
  }

  @Setup
  public void setUp(PipelineOptions options) {
    invoker = DoFnInvokers.tryInvokeSetupFor(fn, options);
  }

  @ProcessElement
  public void split(ProcessContext context, BoundedWindow window) {
    DoFnInvoker<I, O> calls = requireNonNull(invoker);
    WindowedValue<I> element =
        WindowedValues.of(context.element(), context.timestamp(), window, context.pane());
    RestrictionArguments<I, O> arguments =
        new RestrictionArguments<>(
            calls,
            context.getPipelineOptions(),
            element,
            name -> context.sideInput(requireNonNull(views.get(name), name))) {
          @Override
          public OutputReceiver<O> outputReceiver(DoFn<I, O> unused) {
            return piece ->
                WindowedValues.builder(element.withValue(piece))
                    .setReceiver(out -> context.output(KV.of(element.getValue(), out.getValue())));
          }
        };
    arguments.setRestriction(calls.invokeGetInitialRestriction(arguments));
    calls.invokeSplitRestriction(arguments);
  }

  @Teardown
  public void tearDown() {
    if (invoker != null) {
      invoker.invokeTeardown();
    }
  }
}
