package dev.millrace;

import java.util.List;
import java.util.Map;
import org.apache.beam.sdk.options.Default;
import org.apache.beam.sdk.options.Description;
import org.apache.beam.sdk.options.PipelineOptions;
import org.jspecify.annotations.Nullable;

/** These are Millrace's options. {@code --help=MillraceOptions} lists them. */
@Description("Options for running a pipeline as a Kafka Streams application.")
public interface MillraceOptions extends PipelineOptions {
  @Description(
      "The Kafka cluster that the application runs on. May be left out when the KafkaIO steps all"
          + " name one cluster.")
  @Nullable String getBootstrapServers();

  void setBootstrapServers(@Nullable String value);

  @Description(
      "Names the application's consumer group and internal topics. Instances with the same id"
          + " share the work, and a later start with it resumes.")
  @Nullable String getApplicationId();

  void setApplicationId(@Nullable String value);

  @Description(
      "The directory for local state, which is rebuilt from Kafka when lost. Each instance needs"
          + " its own. The default is that of Kafka Streams, under java.io.tmpdir.")
  @Nullable String getStateDir();

  void setStateDir(@Nullable String value);

  @Description(
      "A name that this instance has at every start, and no other has, such as its pod's. It then"
          + " keeps its tasks through a restart, and the others wait for it for two minutes.")
  @Nullable String getInstanceId();

  void setInstanceId(@Nullable String value);

  @Description(
      "The partitions of each shuffle topic, and so the most threads that can share a keyed step."
          + " A start with another count rescales the application, once every instance has stopped."
          + " Left out, it stays as it is. At the first start, the default is the largest partition"
          + " count among the input topics, and at least 4.")
  @Nullable Integer getShufflePartitions();

  void setShufflePartitions(@Nullable Integer value);

  @Description(
      "A JSON object that gives keyed steps partition counts of their own, such as {\"Sum\":32}. A"
          + " change rescales those steps. Left out, the counts stay as they are, and an empty object ends them.")
  @Nullable Map<String, Integer> getStepPartitions();

  void setStepPartitions(@Nullable Map<String, Integer> value);

  @Description("The threads of this instance. The default is one for each processor, up to 4.")
  @Nullable Integer getStreamThreads();

  void setStreamThreads(@Nullable Integer value);

  @Description(
      "Stop at the end offsets that the input topics had at the first start. Every window then"
          + " fires, and the pipeline is DONE.")
  @Default.Boolean(false)
  boolean getStopAtEnd();

  void setStopAtEnd(boolean value);

  @Description(
      "How long a transaction may stay open. The output of one call must be sent within it. A"
          + " short one can let a broker's crash split a transaction. The default is 60.")
  @Nullable Integer getTransactionTimeoutSeconds();

  void setTransactionTimeoutSeconds(@Nullable Integer value);

  @Description(
      "How long an instance may keep failing to commit, while the cluster is healthy, before it"
          + " ends as FAILED. An outage of the cluster does not count.")
  @Default.Integer(300)
  int getStallTimeoutSeconds();

  void setStallTimeoutSeconds(int value);

  @Description("The memory that all RocksDB stores of this instance share, outside the heap.")
  @Default.Integer(256)
  int getRocksDbMemoryMb();

  void setRocksDbMemoryMb(int value);

  @Description("The largest encoded element, key or state value. A larger one fails the pipeline.")
  @Default.Long(64L << 20)
  long getMaxElementBytes();

  void setMaxElementBytes(long value);

  @Description(
      "A JSON object from the names of stateless steps to how many calls of each may run at once"
          + " for one partition, such as {\"Enrich\":256}. The order of elements is kept.")
  @Nullable Map<String, Integer> getParallelCalls();

  void setParallelCalls(@Nullable Map<String, Integer> value);

  @Description(
      "A JSON object from the names of stateless steps to how often an element is tried again"
          + " after an exception, with back-off, such as {\"Enrich\":10}. The default is 5 for a"
          + " step in --deadLetterTopics, and otherwise 0.")
  @Nullable Map<String, Integer> getRetries();

  void setRetries(@Nullable Map<String, Integer> value);

  @Description(
      "A JSON object from the names of stateless steps to the topic that gets an element whose"
          + " retries are used up, such as {\"Enrich\":\"failed\"}. Without one, the pipeline"
          + " fails.")
  @Nullable Map<String, String> getDeadLetterTopics();

  void setDeadLetterTopics(@Nullable Map<String, String> value);

  @Description(
      "How many other instances keep a copy of each task's state, so that they can take it over"
          + " without restoring it. The default is none.")
  @Nullable Integer getStandbyReplicas();

  void setStandbyReplicas(@Nullable Integer value);

  @Description(
      "A properties file with settings for the application's cluster: SASL, TLS, and any setting"
          + " of Kafka Streams or its clients. Secrets belong here.")
  @Nullable String getKafkaPropertiesFile();

  void setKafkaPropertiesFile(@Nullable String value);

  @Description(
      "Settings of Kafka Streams or its clients as a JSON object, such as"
          + " {\"num.standby.replicas\":\"1\"}. Secrets are refused here, because options are"
          + " printed: put them in --kafkaPropertiesFile.")
  @Nullable Map<String, String> getKafkaSettings();

  void setKafkaSettings(@Nullable Map<String, String> value);

  @Description(
      "The port of the read-only status server: a page, health, readiness, JSON and Prometheus"
          + " metrics. 0 picks a free port, which is logged. The default is no server.")
  @Nullable Integer getStatusPort();

  void setStatusPort(@Nullable Integer value);

  @Description(
      "The address that the status server listens on. It has no login, so the default is loopback."
          + " In a container, use 0.0.0.0.")
  @Nullable String getStatusHost();

  void setStatusHost(@Nullable String value);

  @Description(
      "The keyed steps whose state can be queried, from Java and by anyone who can reach the status"
          + " server, or * for all. It needs --statusPort. The default is none.")
  @Nullable List<String> getQueryable();

  void setQueryable(@Nullable List<String> value);

  @Description(
      "HOST or HOST:PORT, where other instances reach this one's status server with a query. The"
          + " default is --statusHost, or this machine's address if that is 0.0.0.0.")
  @Nullable String getStatusAdvertisedAddress();

  void setStatusAdvertisedAddress(@Nullable String value);

  @Description(
      "How many megabytes may wait in a shuffle topic, beyond what its receivers take in five seconds,"
          + " before its senders pause.")
  @Default.Integer(32)
  int getShuffleBacklogMb();

  void setShuffleBacklogMb(int value);

  @Description(
      "How many megabytes a partition with a backlog may read ahead, in event time, of the inputs that"
          + " it is grouped with, beyond what those catch up on in three seconds.")
  @Default.Integer(1)
  int getReadAheadMb();

  void setReadAheadMb(int value);

  @Description("Input records to leave out, each as topic:partition:offset.")
  @Nullable List<String> getSkipRecords();

  void setSkipRecords(@Nullable List<String> value);

  @Description(
      "Go on when input records are gone, because retention has passed them or their partition was"
          + " cut short. Each gap is logged and counted. The default is to fail.")
  @Default.Boolean(false)
  boolean getSkipInputGaps();

  void setSkipInputGaps(boolean value);

  @Description(
      "The new ids of input topics that were deleted and made again. Each is then read from its"
          + " first record.")
  @Nullable List<String> getAcceptTopicIds();

  void setAcceptTopicIds(@Nullable List<String> value);

  @Description(
      "For an upgrade: a JSON object from the old names of transforms to their new ones, such as"
          + " {\"Sum\":\"Total\"}. The new name \"\" discards what a transform has stored. Each entry"
          + " acts once.")
  @Nullable Map<String, String> getTransformNameMapping();

  void setTransformNameMapping(@Nullable Map<String, String> value);

  @Description(
      "Views to fill again by running their sources again, each as NAME or NAME@LABEL. Each entry"
          + " acts once, so a further rebuild needs a new label.")
  @Nullable List<String> getRebuildViews();

  void setRebuildViews(@Nullable List<String> value);

  @Description(
      "Only check that this pipeline could take over the application, which may be running. Nothing"
          + " is changed: run() throws if it could not, and is DONE if it could.")
  @Default.Boolean(false)
  boolean getCheckUpgrade();

  void setCheckUpgrade(boolean value);

  @Description(
      "Only print the topics and the ACLs that this pipeline needs, as text, json or shell, for"
          + " those who make them. Nothing is changed, and run() is DONE.")
  @Nullable String getPrintSetup();

  void setPrintSetup(@Nullable String value);
}
