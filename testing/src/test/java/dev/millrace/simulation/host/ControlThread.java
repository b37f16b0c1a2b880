package dev.millrace.simulation.host;

import dev.millrace.internal.flow.FlowBoard;

/** Tells a process what the tasks have committed about themselves, at times rather late. */
final class ControlThread extends Actor {
  private final Simulation simulation;
  private final FlowBoard board;

  ControlThread(Simulation simulation, FlowBoard board) {
    this.simulation = simulation;
    this.board = board;
  }

  @Override
  long step() {
    board.hear(simulation.committed().progress());
    return simulation.environment.oneIn(30) ? 1000 : 100;
  }

  @Override
  boolean isIdle() {
    return true;
  }
}
