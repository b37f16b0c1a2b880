package dev.millrace.internal.plan;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.DoFnSchemaInformation;
import org.apache.beam.sdk.transforms.reflect.DoFnSignatures;
import org.apache.beam.sdk.values.PCollectionView;
import org.apache.beam.sdk.values.TupleTag;

/**
 * A DoFn and all that is needed to call it.
 *
 * @param outputs the flow of each output tag, including the main one
 * @param viewsByParameter the views under the names that {@code @SideInput} parameters use
 */
public record FnSpec(
    DoFn<?, ?> fn,
    Flow input,
    TupleTag<?> mainTag,
    Map<TupleTag<?>, Flow> outputs,
    Map<String, PCollectionView<?>> viewsByParameter,
    List<ViewSpec> views,
    DoFnSchemaInformation schema) {

  /** Returns the coder of each output tag. */
  public Map<TupleTag<?>, Coder<?>> coders() {
    Map<TupleTag<?>, Coder<?>> coders = new HashMap<>();
    outputs.forEach((tag, flow) -> coders.put(tag, flow.coder()));
    return coders;
  }

  /** Returns whether an element needs a call for each of its windows. */
  public boolean observesWindow() {
    return !views.isEmpty()
        || DoFnSignatures.signatureForDoFn(fn).processElement().observesWindow();
  }

  public boolean finishesBundles() {
    return DoFnSignatures.signatureForDoFn(fn).finishBundle() != null;
  }
}
