package dev.millrace.examples.timeouts;

import dev.millrace.examples.support.Demo;
import dev.millrace.examples.support.ExampleCommand;
import dev.millrace.examples.support.Workspace;
import org.apache.beam.sdk.Pipeline;
import picocli.CommandLine.Command;

/** Shows {@link TimeoutsPipeline} with an order of each kind. */
@Command(
    name = "timeouts",
    description = "Orders that are not paid in time: state and event-time timers.")
public final class TimeoutsCommand extends ExampleCommand {
  @Override
  protected void run(Workspace workspace) {
    String events = workspace.cluster().createTopic("events", 2);
    String verdicts = workspace.cluster().createTopic("verdicts", 1);
    Pipeline pipeline = workspace.newPipeline();
    TimeoutsPipeline.build(pipeline, workspace.cluster().bootstrapServers(), events, verdicts);

    Demo demo = new Demo(workspace, verdicts, out());
    demo.say("Yesterday's orders. Each has 15 minutes to be paid.");
    demo.send(events, "09:00", "order-1", "placed");
    demo.send(events, "09:02", "order-2", "placed");
    demo.send(events, "09:05", "order-3", "placed");
    demo.send(events, "09:10", "order-1", "paid");
    demo.send(events, "09:40", "order-3", "paid");
    workspace.start(pipeline);
    demo.show(3);
  }
}
