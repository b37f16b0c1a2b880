-- Prints the report's topic.

CREATE EXTERNAL TABLE report (
  `day` VARCHAR, state VARCHAR, flights BIGINT, delay_minutes BIGINT, worse_than_day_mean BIGINT)
TYPE kafka
LOCATION '/report'
TBLPROPERTIES '{"properties.auto.offset.reset": "earliest"}';

SELECT * FROM report;
