-- For each day and state: the flights, their delay, and how many did worse than the day's mean.

-- The topic is history in no order, so its watermark trails by a century, and --stopAtEnd closes the days.
-- A live feed would give the minutes by which its records may be out of order.
CREATE EXTERNAL TABLE flights (departure TIMESTAMP, origin VARCHAR, delay INTEGER)
TYPE kafka
LOCATION '/flights'
TBLPROPERTIES '{
  "format": "json",
  "watermark.type": "CreateTime",
  "watermark.delay": "36500 days",
  "properties.auto.offset.reset": "earliest"
}';

CREATE EXTERNAL TABLE airports (iata VARCHAR, name VARCHAR, city VARCHAR, state VARCHAR)
TYPE text
LOCATION 'examples/data/flights/airports.csv';

CREATE EXTERNAL TABLE report (
  `day` VARCHAR, state VARCHAR, flights BIGINT, delay_minutes BIGINT, worse_than_day_mean BIGINT)
TYPE kafka
LOCATION '/report';

INSERT INTO report
WITH delays AS (
  SELECT TUMBLE_START(departure, INTERVAL '1' DAY) AS midnight, origin, delay, COUNT(*) AS flights
  FROM flights
  GROUP BY TUMBLE(departure, INTERVAL '1' DAY), origin, delay
), totals AS (
  SELECT TUMBLE_START(departure, INTERVAL '1' DAY) AS midnight, SUM(delay) AS delay, COUNT(*) AS flights
  FROM flights
  GROUP BY TUMBLE(departure, INTERVAL '1' DAY)
)
SELECT
  CAST(CAST(d.midnight AS DATE) AS VARCHAR),
  COALESCE(a.state, 'unknown'),
  SUM(d.flights),
  SUM(d.flights * d.delay),
  SUM(CASE WHEN d.delay * t.flights > t.delay THEN d.flights ELSE 0 END)
FROM delays AS d
JOIN totals AS t ON d.midnight = t.midnight
LEFT JOIN airports AS a ON d.origin = a.iata
GROUP BY d.midnight, COALESCE(a.state, 'unknown');
