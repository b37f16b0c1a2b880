package com.example.shop;

import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Component;

/** This is an ordinary bean, which the pipeline calls for each order. */
@Component
class ExchangeRates {
  private final double eurosPerDollar;

  ExchangeRates(@Value("${shop.euros-per-dollar}") double eurosPerDollar) {
    this.eurosPerDollar = eurosPerDollar;
  }

  long euroCents(Order order) {
    return switch (order.getCurrency()) {
      case EUR -> order.getCents();
      case USD -> Math.round(order.getCents() * eurosPerDollar);
    };
  }
}
