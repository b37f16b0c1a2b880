package dev.millrace.examples.sessions;

import dev.millrace.examples.support.Demo;
import dev.millrace.examples.support.ExampleCommand;
import dev.millrace.examples.support.Workspace;
import org.apache.beam.sdk.Pipeline;
import picocli.CommandLine.Command;

/** Shows {@link SessionsPipeline} with clicks that come in time, and with one that does not. */
@Command(
    name = "sessions",
    description = "Visits to a site: session windows, corrected by late data.")
public final class SessionsCommand extends ExampleCommand {
  @Override
  protected void run(Workspace workspace) {
    String clicks = workspace.cluster().createTopic("clicks", 2);
    String visits = workspace.cluster().createTopic("visits", 1);
    Pipeline pipeline = workspace.newPipeline();
    SessionsPipeline.build(pipeline, workspace.cluster().bootstrapServers(), clicks, visits);

    Demo demo = new Demo(workspace, visits, out());
    demo.say("Yesterday's clicks. A visit ends after 30 quiet minutes.");
    demo.send(clicks, "09:00", "ann", "/home");
    demo.send(clicks, "09:10", "ann", "/shoes");
    demo.send(clicks, "09:20", "bob", "/home");
    demo.send(clicks, "09:55", "ann", "/checkout");
    workspace.start(pipeline);
    demo.show(3);

    demo.say("A late click fills the gap, so Ann's two visits were one.");
    demo.send(clicks, "09:30", "ann", "/basket");
    demo.show(1);
  }
}
