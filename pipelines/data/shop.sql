-- The source of recoverable-load.yaml: a shop that makes 40 sales on every day.
create table extract_window (day integer not null);
insert into extract_window values (1);

create view days_sales as
with recursive sale(number) as (select 1 union all select number + 1 from sale where number < 40)
select
  day * 100 + number as id,
  day,
  case number % 4 when 0 then 'tea' when 1 then 'coffee' when 2 then 'cocoa' else 'juice' end as product,
  2.5 * (1 + (number * 7 + day) % 9) as amount
from sale, extract_window;
